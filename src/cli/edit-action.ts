import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refuse } from "../trajectory/errors.js";
import type { Json } from "../trajectory/json.js";

/** Opens the action in the user's editor and returns the file. It is kept, so a refused edit is not lost. */
export function editAction(action: Json): string {
  const path = join(mkdtempSync(join(tmpdir(), "butfor-edit-")), "action.json");
  writeFileSync(path, `${JSON.stringify(action, null, 2)}\n`);
  const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
  // The editor may come with arguments, so it needs a shell; the path goes by variable to stay text.
  const file = process.platform === "win32" ? '"%BUTFOR_ACTION_FILE%"' : '"$BUTFOR_ACTION_FILE"';
  const env = { ...process.env, BUTFOR_ACTION_FILE: path };
  const { status } = spawnSync(`${editor} ${file}`, {
    shell: true,
    stdio: ["inherit", process.stderr, "inherit"],
    env,
  });
  if (status !== 0) refuse(`The editor (${editor}) failed. Set $EDITOR, or use --action @${path}.`);
  return path;
}
