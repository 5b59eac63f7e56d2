import { hash } from "node:crypto";
import { pageAssets } from "./assets.js";
import type { Packed } from "./pack.js";

export const DOCTYPE = "<!doctype html>";

const allow = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;

/** The page as one file. With a snapshot it is a report, which may connect to nothing. */
export async function pageHtml(snapshot?: Packed): Promise<{ html: string; policy: string }> {
  const { script, style } = await pageAssets();
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    ...(snapshot ? [] : ["connect-src 'self'"]),
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  // Without "<", nothing in the data can end its element or open a comment.
  const data = snapshot && JSON.stringify(snapshot).replaceAll("<", "\\u003c");
  const html = `${DOCTYPE}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>butfor</title>
<style>${style}</style>
</head>
<body>
<div id="app"></div>
<noscript>This page needs JavaScript.</noscript>
${data ? `<script id="snapshot" type="application/json">${data}</script>` : ""}
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
