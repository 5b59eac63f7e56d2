import type { Coverage } from "../../job/job.js";
import { count } from "../../trajectory/words.js";
import { clip } from "./format.js";

const LONGEST_LINE = 400;
const MOST_NAMED = 6;

/** `lead` goes before the count: "Tested". */
export function coverageText(lead: string, { logs, tested, leftOut }: Coverage): string {
  const causes = leftOut.flatMap(({ why, files }) => {
    const more = files.length > MOST_NAMED ? ` and ${files.length - MOST_NAMED} more (see --json)` : "";
    const named = files.slice(0, MOST_NAMED).map((file) => clip(file, 60));
    return [`  ${files.length}: ${clip(why, LONGEST_LINE)}`, `    ${named.join(", ")}${more}`];
  });
  const rest = tested < logs ? ` Left out: ${logs - tested}.` : "";
  return [`${lead} ${tested} of ${count(logs, "log")}.${rest}`, ...causes].join("\n");
}
