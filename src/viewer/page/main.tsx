import { render, type VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { hasRows, isLive } from "./data.js";
import { DatasetPage } from "./dataset.js";
import { JobBar } from "./job-bar.js";
import { JobContext, useJobFeed } from "./job-feed.js";
import { LogList, RunList } from "./lists.js";
import { LogPage } from "./log.js";
import { memory } from "./memory.js";
import { link, type Query, useKeys, useRoute } from "./navigation.js";
import { listLink } from "./place.js";
import { RunPage } from "./run.js";
import "./licences.js";
import "./styles/base.css";
import "./styles/finding.css";
import "./styles/lanes.css";
import "./styles/outline.css";
import "./styles/diff.css";
import "./styles/action.css";
import "./styles/editor.css";
import "./styles/jobs.css";
import "./styles/branches.css";
import "./styles/compare.css";
import "./styles/tables.css";

const SECTIONS = [...(["runs", "logs"] as const).filter(hasRows), "dataset"];

const KEYS = [
  ["j k", "next, previous"],
  ["e", "earliest error"],
  ...(isLive ? [["r", "edit and replay"]] : []),
  ["s b c", "steps, branches, compare"],
  ["/", "search"],
  ["u", "up to the list"],
  ["t", "light or dark"],
];

const preferences = memory<string>("preference", "localStorage");
const { dataset } = document.documentElement;

function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  preferences.set("theme", dataset.theme);
}

function Page({ section, id, query }: { section: string; id: string | undefined; query: Query }): VNode {
  useLayoutEffect(() => void scrollTo(0, 0), []);
  if (section === "dataset") return <DatasetPage />;
  if (section === "logs") return id ? <LogPage id={id} query={query} /> : <LogList query={query} />;
  return id ? <RunPage id={id} query={query} /> : <RunList query={query} />;
}

function App(): VNode {
  const { path, query } = useRoute();
  const [section = SECTIONS[0] ?? "runs", id] = path;
  useKeys({ t: switchTheme, u: () => location.assign(listLink(section)) });
  return (
    <JobContext.Provider value={useJobFeed()}>
      <header class="bar">
        <a class="brand" href="#/">
          but<span>for</span>
        </a>
        <nav class="tabs" aria-label="Sections">
          {SECTIONS.map((name) => (
            <a key={name} href={link(name)} aria-current={name === section ? "page" : undefined}>
              {name.replace(/^./, (initial) => initial.toUpperCase())}
            </a>
          ))}
        </nav>
        {!isLive && <span class="badge plain">report</span>}
        <button type="button" onClick={switchTheme} aria-label="Switch between light and dark">
          ◐
        </button>
      </header>
      <main>
        <Page key={`${section}/${id}`} section={section} id={id} query={query} />
      </main>
      <footer class="keys muted">
        {KEYS.map(([keys = "", what]) => (
          <span key={keys}>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}{" "}
            {what}
          </span>
        ))}
      </footer>
      <JobBar />
    </JobContext.Provider>
  );
}

dataset.theme = preferences.get("theme") ?? "";
// Views load after the address has changed, too late for the browser to find its place in them.
history.scrollRestoration = "manual";
render(<App />, document.getElementById("app") ?? document.body);
