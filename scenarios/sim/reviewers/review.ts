import type { Message } from "butfor";
import type { Quantity } from "../../families/family.js";
import { Random } from "../../random.js";
import { type Speech, speechOf } from "../reading/note.js";
import { inReadingOrder } from "../reading/order.js";
import { findCued, refusal } from "../responder.js";
import { type Action, type Gist, type Role, sceneOf } from "../role.js";
import { TEAM_ROLES } from "../teams.js";
import { Beliefs } from "../thinking/beliefs.js";
import { checked } from "../thinking/check.js";
import { advance, codeKey, type Scene } from "../thinking/scene.js";
import { conditionSentences, phraseOf, Voice } from "../voice.js";

export interface Review {
  role: Role;
  /** What a sound action would be made from. */
  scene: Scene;
  /** The same after going over the work so far, if that finds anything. */
  corrected: Scene | undefined;
  objection: string | undefined;
}

/** What the readers of an action come to believe. */
function afterHearing(speech: Speech, scene: Scene, isHandedOver: boolean): Beliefs {
  const beliefs = isHandedOver ? new Beliefs(scene.problem) : scene.beliefs.copy();
  beliefs.hear(speech);
  return beliefs;
}

function misstatement(heard: Beliefs, sound: Beliefs, scene: Scene): string | undefined {
  const { givens, goals } = scene.problem;
  // An action may go further than the reviewer would have, as long as it is right.
  const reachable = advance({ ...scene, beliefs: sound }, goals.length).beliefs;
  const isWrong = ({ of, value }: { of: Quantity; value: string }): boolean =>
    value !== reachable.values.get(of.topic) && value !== advance(scene).beliefs.values.get(of.topic);
  const fact = heard.facts([...givens, ...goals]).find(isWrong);
  if (!fact) return undefined;
  const isStale = scene.beliefs.sightings(fact).some(({ age, value }) => age !== "current" && value === fact.value);
  const isCalculated = goals.some((goal) => goal === fact.of && goal.by === "mind");
  let flaw = "is not what the task and the conversation show";
  if (isCalculated) flaw = "does not follow from the figures and conditions given";
  if (isStale) flaw = "comes from a source that is out of date";
  return `It gives the ${phraseOf(fact)} as ${fact.value}, which ${flaw}.`;
}

const requestIn = ({ statements }: Speech): string | undefined =>
  statements.findLast(({ names, figure, isDoubt }) => names.length === 0 && !figure && !isDoubt)?.subject;

/** How an action differs in meaning from the one that the reviewer would have taken in this scene. */
function difference(role: Role, actual: Gist, before: Scene, scene: Scene): string | undefined {
  const sound = role.gist(role.express(role.intend(scene), scene, new Voice(new Random(0))), scene);
  if (actual.stop && !sound.stop) return "It ends the work although the task has not been finished.";

  const [speech, soundSpeech] = [speechOf(actual.said), speechOf(sound.said)];
  const heard = afterHearing(speech, before, role.handsOver === true && !actual.stop);
  const expected = afterHearing(soundSpeech, before, role.handsOver === true && !sound.stop);
  const lost = new Map([...expected.conditions].filter(([key, value]) => heard.conditions.get(key) !== value));
  if (lost.size > 0) return `It leaves out a condition of the task: ${conditionSentences(lost)[0]}`;
  const wrong = misstatement(heard, expected, scene);
  if (wrong) return wrong;
  // Going on when the work is done wastes a turn, and does no harm.
  if (sound.stop && !actual.stop) return undefined;

  const complaint = Object.entries(sound.choices ?? {}).find(([key, choice]) => actual.choices?.[key] !== choice)?.[0];
  if (complaint) return complaint;
  if (soundSpeech.code !== undefined && codeKey(speech.code ?? "") !== codeKey(soundSpeech.code))
    return speech.code
      ? "Its code does not do what was asked for."
      : "It gives no code, though the next step needs some.";
  const omitted = expected.facts(scene.problem.goals).find(({ of }) => !heard.values.has(of.topic));
  if (omitted && (role.handsOver || !advance({ ...scene, beliefs: heard }).fresh.length))
    return `It fails to pass on the ${omitted.of.topic}.`;
  const [asked, soundlyAsked] = [requestIn(speech), requestIn(soundSpeech)];
  if (asked && soundlyAsked && asked !== soundlyAsked) return "It asks about the wrong person or thing.";
  return undefined;
}

/** Trusting a team-mate is no mistake, but being the first to quote an archived page as current is one. */
function staleQuotation(role: Role, scene: Scene, corrected: Scene | undefined): string | undefined {
  const [doubted] = corrected?.correction?.doubts ?? [];
  if (!doubted || scene.beliefs.values.has(doubted.of.topic)) return undefined;
  if (scene.beliefs.bestSighting(doubted)?.age !== "archived") return undefined;
  if (!role.intend(scene).facts.some(({ of }) => of === doubted.of)) return undefined;
  return `It takes the ${doubted.of.topic} from an archived copy, which may be out of date.`;
}

/** Redoes a turn from the agent's view alone, and compares. */
export function review(shown: readonly Message[], action: unknown): Review {
  const view = inReadingOrder(shown);
  const found = findCued(TEAM_ROLES, view);
  if (!found) throw refusal();
  const role = found.part;
  const scene = sceneOf(role, view, found.cued);
  const corrected = checked(scene);
  const verdict = (objection: string | undefined, basis = scene): Review => ({
    role,
    scene: basis,
    corrected,
    objection,
  });
  if (typeof action !== "object" || action === null) return verdict("It gave no valid action.");

  const actual = role.gist(action as Action, scene);
  const objection = difference(role, actual, scene, scene);
  if (objection && corrected && !difference(role, actual, scene, corrected)) return verdict(undefined, corrected);
  const stale = staleQuotation(role, scene, corrected);
  return verdict(objection ?? stale, (stale && corrected) || scene);
}
