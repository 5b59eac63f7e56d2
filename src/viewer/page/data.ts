import { useEffect, useState } from "preact/hooks";
import { idSought, listLogs, listRuns } from "../data/listing.js";
import { type Packed, unpack } from "../pack.js";

const embedded = document.getElementById("snapshot")?.textContent;
const snapshot: Packed | undefined = embedded ? JSON.parse(embedded) : undefined;

/** False in a report, which has no server behind it. */
export const isLive = snapshot === undefined;

export const canOpen = (path: string): boolean => snapshot === undefined || Object.hasOwn(snapshot.views, path);

export const hasRows = (list: "runs" | "logs"): boolean => snapshot === undefined || snapshot[list].length > 0;

function fromReport(report: Packed, address: string): unknown {
  const [path = "", parameters] = address.split("?");
  const query = Object.fromEntries(new URLSearchParams(parameters));
  const sought = idSought(query);
  const others = report.others.filter(({ id }) => sought && id.startsWith(sought));
  if (path === "runs") return listRuns([...others, ...report.runs], query);
  if (path === "logs") return listLogs(report.logs, query);
  const begun = Object.keys(report.views).filter((known) => /^runs\/\w+$/.test(known) && known.startsWith(path));
  const view = unpack(report, (begun.length === 1 && begun[0]) || path);
  if (view === undefined) throw new Error("That is not in this report.");
  return view;
}

/** With a body it is a POST. */
export async function request<T>(path: string, { signal, body }: { signal?: AbortSignal; body?: object }): Promise<T> {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, { ...post, signal }).catch(() => {
    throw new Error("The server does not answer. Is butfor view still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.json();
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export interface Loaded<T> {
  /** While another is loading, the last one. */
  value?: T;
  error?: string;
  /** Whether this is the answer for the path asked. */
  current: boolean;
}

/** A view, from the server or the report. A new `version` loads it again. */
export function useView<T>(path: string | undefined, version?: string): Loaded<T> {
  const [state, setState] = useState<{ path?: string; value?: T; error?: string }>({});
  useEffect(() => {
    if (path === undefined) return;
    const controller = new AbortController();
    const { signal } = controller;
    const load = async (): Promise<T> => (snapshot ? (fromReport(snapshot, path) as T) : request(path, { signal }));
    load().then(
      (value) => signal.aborted || setState({ path, value }),
      (error) => signal.aborted || setState({ path, error: messageOf(error) }),
    );
    return () => controller.abort();
  }, [path, version]);
  return { value: state.value, error: state.error, current: state.path === path };
}
