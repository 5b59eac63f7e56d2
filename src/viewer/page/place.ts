import { useLayoutEffect } from "preact/hooks";
import { memory } from "./memory.js";
import { link } from "./navigation.js";

/** How a page stood when the user left it. */
const places = memory<{ href: string; top: number; focused: string | null | undefined }>("place");

export const linksIn = (selector: string): HTMLElement[] => [
  ...document.querySelectorAll<HTMLElement>(`${selector} a`),
];

/** A section's list, with the filters that it last had. */
export const listLink = (section: string): string => places.get(section)?.href ?? link(section);

/** Goes back to the place once the page at `href` is drawn, and notes the place on leaving. */
export function usePlace(path: string, href: string, isDrawn = true): void {
  useLayoutEffect(() => {
    const place = places.get(path);
    if (!isDrawn || place?.href !== href) return;
    const row = linksIn("main").find((own) => own.getAttribute("href") === place.focused);
    row?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }, [isDrawn]);
  useLayoutEffect(() => {
    const note = (): void => {
      if (isDrawn) places.set(path, { href, top: scrollY, focused: document.activeElement?.getAttribute("href") });
    };
    addEventListener("pagehide", note);
    // It runs while the page still stands.
    return () => {
      note();
      removeEventListener("pagehide", note);
    };
  }, [href, isDrawn]);
}
