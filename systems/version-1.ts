// Stored runs go on under the version that made them, or their labels would be of another team. Nothing that
// version 1 sends or does may change: test/store/version-1.test.ts holds it to runs that it made.
import type { Message, System, Turn } from "butfor";
import { type Asking, decideObject } from "./decide.js";

export const decideWithSchemaLast = <Action>(view: Message[], { model, schema }: Asking<Action>): Promise<Action> =>
  model.object(view, schema);

export type Changes<State> = Record<string, Partial<Turn<State>>>;

/** Gives a team its version 1, which showed schemas last and differed by `changes`. A copy of the team has none. */
export function withVersion1<State extends object, Team extends Pick<System<State>, "turns">>(
  team: Team & Pick<System<State>, "turns">,
  changes: Changes<State>,
): Team & { first: Team } {
  const turns = Object.entries(team.turns).map(([name, turn]) => {
    const showsSchema = "decide" in turn && turn.decide === decideObject;
    return [name, { ...turn, ...(showsSchema && { decide: decideWithSchemaLast }), ...changes[name] }];
  });
  const first = { ...team, version: "1", turns: Object.fromEntries(turns) };
  return Object.defineProperty(Object.assign(team, { first }), "first", { enumerable: false });
}
