import type { Message } from "butfor";
import { attributionJudge } from "./attribution.js";
import { faultWriter } from "./fault-writer.js";
import { inventor } from "./inventor.js";
import { paraphraser } from "./paraphraser.js";
import { inReadingOrder } from "./reading/order.js";
import { findCued, type Reply, type Responder, refusal } from "./responder.js";
import { critic } from "./reviewers/critic.js";
import { informedCritic } from "./reviewers/informed-critic.js";
import { judge } from "./reviewers/judge.js";
import { writer } from "./reviewers/writer.js";
import { responderFor } from "./role.js";
import type { Settings } from "./settings.js";
import { TEAM_ROLES } from "./teams.js";

/** To teach the model another part, list it here. */
const RESPONDERS: readonly Responder[] = [
  ...TEAM_ROLES.map(responderFor),
  critic,
  informedCritic,
  writer,
  judge,
  attributionJudge,
  faultWriter,
  paraphraser,
  inventor,
];

const JSON_REQUEST = "Reply with one JSON object";
const COMPLAINT = "That reply cannot be used";

/** The whole simulated model. */
export function respond(prompt: readonly Message[], seed: number, settings: Settings): Reply {
  const end = prompt.findIndex(
    ({ content }, index) => content.startsWith(JSON_REQUEST) || prompt[index + 1]?.content.startsWith(COMPLAINT),
  );
  const messages = inReadingOrder(end < 0 ? prompt : prompt.slice(0, end));
  const found = findCued(RESPONDERS, messages);
  if (!found) throw refusal();
  return found.part.respond({ messages, cued: found.cued, seed: settings.temperature === 0 ? 0 : seed, settings });
}
