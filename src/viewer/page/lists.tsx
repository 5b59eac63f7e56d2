import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { modelName } from "../../trajectory/model-name.js";
import { count } from "../../trajectory/words.js";
import { PAGE_SIZE, WORDS_KEY, wordsIn } from "../data/listing.js";
import type { ListedLog, ListedRun, Listing } from "../data/shapes.js";
import { useView } from "./data.js";
import { address, link, type Query, useKeys, useTitle } from "./navigation.js";
import { Badge, Pending } from "./parts.js";
import { linksIn, usePlace } from "./place.js";
import { clip, number, spaced } from "./words.js";

const FILTER_NAMES: Record<string, string> = { agent: "blamed agent", finding: "lint finding" };

interface Props<Row> {
  path: "runs" | "logs";
  query: Query;
  columns: string[];
  cells(row: Row): ComponentChildren[];
  empty: string;
}

function moveFocus(by: number): void {
  const links = linksIn("tbody");
  links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
}

function List<Row extends { id: string }>({ path, query, columns, cells, empty }: Props<Row>): VNode {
  const noun = path.slice(0, -1);
  useTitle(path === "runs" ? "Runs" : "Logs");
  const loaded = useView<Listing<Row>>(address(path, query));
  usePlace(path, link(path, query), loaded.value !== undefined);
  const field = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => field.current?.focus(), j: () => moveFocus(1), k: () => moveFocus(-1) });
  // The address follows the field a moment later, so it must not overwrite what is being typed.
  useEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = wordsIn(query);
  });
  if (!loaded.value) return <Pending loaded={loaded} />;
  const { total, page, rows, choices } = loaded.value;
  const set = (name: string, value: string): void =>
    location.replace(link(path, { ...query, page: undefined, [name]: value }));
  const first = page * PAGE_SIZE;
  const turn = (to: number, name: string): VNode => (
    <a class="button" href={link(path, { ...query, page: to })} onClick={() => scrollTo(0, 0)}>
      {name}
    </a>
  );
  return (
    <>
      <search class="filters">
        <input
          ref={field}
          type="search"
          aria-label="Search"
          placeholder={`Search ${path}`}
          maxLength={500}
          onInput={(event) => set(WORDS_KEY, event.currentTarget.value)}
        />
        {Object.entries(choices)
          .filter(([name, values]) => values.length > 0 || query[name])
          .map(([name, values]) => (
            <select
              key={name}
              aria-label={FILTER_NAMES[name] ?? name}
              value={query[name] ?? ""}
              onChange={(event) => set(name, event.currentTarget.value)}
            >
              <option value="">Any {FILTER_NAMES[name] ?? name}</option>
              {values.map((value) => (
                <option key={value} value={value}>
                  {name === "verdict" ? spaced(value) : value}
                </option>
              ))}
            </select>
          ))}
      </search>
      {rows.length > 0 ? (
        <table class="card list" aria-busy={!loaded.current}>
          <thead>
            <tr>
              {columns.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.id}>
                {cells(row).map((cell, index) => (
                  <td key={columns[index]} class={index === 0 ? "subject" : undefined} data-name={columns[index]}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p class="card muted">{Object.keys(query).length > 0 ? `No ${noun} matches.` : empty}</p>
      )}
      <nav class="pages" aria-label="Pages">
        <span class="muted">
          {rows.length > 0 && rows.length < total && `${number(first + 1)}–${number(first + rows.length)} of `}
          {count(total, noun)}
        </span>
        {page > 0 && turn(page - 1, "Previous")}
        {first + PAGE_SIZE < total && turn(page + 1, "Next")}
      </nav>
    </>
  );
}

function Subject({ href, question, below }: { href: string; question: string; below: string }): VNode {
  return (
    <>
      <a class="question" href={href}>
        {question}
      </a>
      <div class="muted small">{below}</div>
    </>
  );
}

function Stacked({ above, below }: { above: string; below: string }): VNode {
  return (
    <>
      <div class="name" title={above}>
        {above}
      </div>
      <div class="muted small">{below}</div>
    </>
  );
}

const badges = (kinds: readonly string[]): VNode[] => kinds.map((kind) => <Badge key={kind} kind={kind} />);

function runCells(run: ListedRun): ComponentChildren[] {
  const { id, task, question, team, model, origin, outcome, length, label, verdicts } = run;
  const below = [
    id.slice(0, 8),
    clip(task, 24),
    count(length, "step"),
    ...(origin === "replayed" ? ["a replay"] : []),
  ].join(" · ");
  return [
    <Subject key="run" href={link(`runs/${id}`)} question={question} below={below} />,
    <Stacked key="team" above={team} below={origin === "imported" ? "from a log" : modelName(model)} />,
    badges([outcome]),
    label?.agent && (
      <Stacked
        above={label.agent}
        below={`step ${label.step}${label.model !== model || origin === "imported" ? `, by ${modelName(label.model)}` : ""}`}
      />
    ),
    badges(verdicts),
  ];
}

function logCells(log: ListedLog): ComponentChildren[] {
  const { id, file, subset, question, length, blamed, oldRule, findings, verdicts, testedWith } = log;
  return [
    <Subject
      key="log"
      href={link(`logs/${id}`)}
      question={question}
      below={`${file} · ${subset} · ${count(length, "entry", "entries")}`}
    />,
    blamed && <Stacked above={blamed.agent} below={`entry ${blamed.step}`} />,
    findings.map((code) => (
      <span key={code} class="badge warn">
        ! {code}
      </span>
    )),
    [
      badges([...new Set([...verdicts, ...(oldRule ? ["old-rule"] : [])])]),
      testedWith && (
        <div key="model" class="muted small">
          {modelName(testedWith)}
        </div>
      ),
    ],
  ];
}

export function RunList({ query }: { query: Query }): VNode {
  const columns = ["Run", "Team", "Outcome", "Label", "Verdict"];
  return (
    <List
      path="runs"
      query={query}
      columns={columns}
      cells={runCells}
      empty="There are no runs yet. Make some with butfor record."
    />
  );
}

export function LogList({ query }: { query: Query }): VNode {
  const empty = "There are no logs. Add some with butfor import, or name them with --logs.";
  return (
    <List path="logs" query={query} columns={["Log", "Label", "Lint", "Verdict"]} cells={logCells} empty={empty} />
  );
}
