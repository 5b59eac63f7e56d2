import type { z } from "zod";
import { gatherLogs } from "../logs/gather.js";
import type { LogsRead } from "../logs/read.js";
import type { Emit } from "../trajectory/events.js";
import { readGuesses } from "./guesses.js";
import type { scoreSchema } from "./options.js";
import { type Score, type Scores, scorePredictions } from "./score.js";

/** The first file's score also stands at the top, so that the usual case needs no index. */
export type Scored = Score & Scores & Pick<LogsRead, "unreadable">;

export async function scoreFiles(request: z.output<typeof scoreSchema>, emit: Emit): Promise<Scored> {
  const { logs, unreadable } = await gatherLogs([request.logs], emit);
  const files = await readGuesses(request.predictions, logs, request.stepBase);
  const scores = scorePredictions(logs, files, request.upstream);
  return { ...(scores.comparison[0] as Score), ...scores, unreadable };
}
