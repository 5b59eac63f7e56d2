import type { Responder } from "./responder.js";

/** Answers the open question by which butfor tells whether a model samples. */
export const inventor: Responder = {
  cue: "Invent a village",
  respond: ({ seed }) => ({ text: `The village lies by a slow river, and has a mill and ${seed} geese.` }),
};
