import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

export type Query = Record<string, string | undefined>;

export interface Route {
  path: string[];
  query: Query;
}

export function address(path: string, query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const parameters = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${parameters}` : path;
}

export const link: typeof address = (path, query) => `#/${address(path, query)}`;

function currentRoute(): Route {
  const [path = "", parameters] = location.hash.slice(2).split("?");
  return {
    path: path.split("/").filter((part) => /^\w+$/.test(part)),
    query: Object.fromEntries(new URLSearchParams(parameters)),
  };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => addEventListener("hashchange", () => setRoute(currentRoute())), []);
  return route;
}

/** Keys that act unless the user is typing. */
export function useKeys(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const field = event.target instanceof HTMLElement && event.target.closest<HTMLElement>("input, textarea, select");
      if (field && event.key === "Escape") {
        // The browser would also empty a search field, and tell nobody.
        event.preventDefault();
        field.blur();
      }
      const action = latest.current[event.key];
      if (field || !action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

const showHeading = (): void => document.querySelector(".detail > header")?.scrollIntoView({ block: "nearest" });

/** The step or entry that the address names, moved by the keyboard. It starts at the error, or else at `start`. */
export function useSelection(
  given: string | undefined,
  count: number,
  { error, start = 0 }: { error: number | undefined; start?: number | undefined },
  linkTo: (index: number) => string,
): number {
  const within = (index: number): number => Math.max(0, Math.min(count - 1, index));
  const selected = within(/^\d+$/.test(given ?? "") ? Number(given) : (error ?? start));
  // Keys can come faster than renders.
  const latest = useRef(selected);
  useLayoutEffect(() => {
    latest.current = selected;
  }, [selected]);
  const go = (index: number): void => {
    latest.current = within(index);
    location.replace(linkTo(latest.current));
  };
  const [next, previous] = [(): void => go(latest.current + 1), (): void => go(latest.current - 1)];
  const toError = (): void => {
    if (error === undefined) return;
    go(error);
    showHeading();
  };
  useKeys({ j: next, ArrowRight: next, k: previous, ArrowLeft: previous, e: toError });
  const shown = useRef(selected);
  // A label that arrives moves the selection too, but must not move the page under the user.
  useLayoutEffect(() => {
    if (given !== undefined && shown.current !== selected) showHeading();
    shown.current = selected;
  }, [selected]);
  return selected;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · butfor`;
  }, [title]);
}
