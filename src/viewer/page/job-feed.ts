import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { JobRequest, JobView, ListedJob } from "../data/shapes.js";
import { isLive, messageOf, request, useView } from "./data.js";

const POLL_MS = { busy: 400, idle: 3000 };

/** The server's jobs, whichever page started them. */
export interface JobFeed {
  /** Oldest first. */
  jobs: readonly ListedJob[];
  /** Why they may be out of date. */
  error: string | undefined;
  start(request: JobRequest, approvedCalls: number): Promise<void>;
  stop(id: string): void;
}

export const isUnderWay = ({ state }: ListedJob): boolean => state !== "ended";

export function useJobFeed(): JobFeed {
  const [jobs, setJobs] = useState<readonly ListedJob[]>([]);
  const [error, setError] = useState<string>();
  const [changes, setChanges] = useState(0);
  useEffect(() => {
    if (!isLive) return;
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    async function poll(): Promise<void> {
      const listed = await request<ListedJob[]>("jobs", { signal }).catch(messageOf);
      if (signal.aborted) return;
      const failed = typeof listed === "string";
      setError(failed ? listed : undefined);
      if (!failed) setJobs((last) => (JSON.stringify(last) === JSON.stringify(listed) ? last : listed));
      timer = window.setTimeout(poll, !failed && listed.some(isUnderWay) ? POLL_MS.busy : POLL_MS.idle);
    }
    void poll();
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [changes]);
  const note = (job: ListedJob): void => {
    setJobs((last) => (last.some(({ id }) => id === job.id) ? last : [...last, job]));
    setChanges((last) => last + 1);
  };
  return {
    ...{ jobs, error },
    start: (asked, approvedCalls) => request<ListedJob>("jobs", { body: { request: asked, approvedCalls } }).then(note),
    stop: (id) =>
      void request<ListedJob>(`jobs/${id}/stop`, { body: {} }).then(note, (cause) => setError(messageOf(cause))),
  };
}

export const JobContext = createContext<JobFeed>(undefined as never);

export const useJobs = (): JobFeed => useContext(JobContext);

/** The latest job whose request `isSought`, as it stands. */
export function useLatestJob(isSought: (request: JobRequest) => boolean): JobView | undefined {
  const listed = useJobs().jobs.findLast(({ request }) => isSought(request));
  const { value } = useView<JobView>(listed && `jobs/${listed.id}`, JSON.stringify(listed));
  return value?.id === listed?.id ? value : undefined;
}
