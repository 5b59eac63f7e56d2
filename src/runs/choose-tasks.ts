import { modelRef } from "../job/model-choice.js";
import type { Team } from "../job/options.js";
import { chooseScorer } from "../scoring/choose.js";
import { loadUserScorer } from "../scoring/user-scorer.js";
import { loadTasks } from "../tasks/load.js";
import { findSource } from "../tasks/sources.js";
import { refuse } from "../trajectory/errors.js";
import type { Emit } from "../trajectory/events.js";
import { type ModelRef, UNNAMED_MODEL } from "../trajectory/settings.js";
import type { Scorer, Task } from "../trajectory/task.js";
import type { Worlds } from "../world/contracts.js";
import type { TaskChoice } from "./options.js";

/** The one scorer for every task, if the user names one. A module is loaded now, so that a broken one costs nothing. */
export async function chosenScorer(
  choice: Partial<TaskChoice>,
  team: ModelRef | undefined,
): Promise<Scorer | undefined> {
  const { passMark, judgeModel: judge } = choice;
  const name = choice.scorer ?? (judge && "judge");
  if (name === undefined) return undefined;
  const scorer = chooseScorer(name, { passMark, judgeModel: judge ? modelRef(judge, team ?? { id: judge }) : team });
  if (scorer.name === "module") await loadUserScorer(scorer);
  return scorer;
}

function checkIsHidden(files: readonly string[], teams: readonly Team[]): void {
  const shown = files.find((file) => teams.some(({ system }) => system.program?.shows(file)));
  if (shown)
    refuse(
      `The program would see the task file ${shown}. Keep it out of its command, "files" and "mounts", or move it.`,
    );
}

export async function chooseTasks(
  { seed, emit, worlds }: { seed: number; emit?: Emit | undefined; worlds?: Worlds },
  choice: TaskChoice,
  team: ModelRef | undefined,
  teams: readonly Team[] = [],
): Promise<Task[]> {
  const { tasks, limit, passMark, attachments } = choice;
  const chosen = await chosenScorer(choice, team?.id === UNNAMED_MODEL ? undefined : team);
  const checked = teams.length > 0 && teams.every(({ system }) => system.program?.options.check);
  if (checked && chosen) refuse("The program has a check command, which judges its runs. Drop that, or the scorer.");
  const scorer: Scorer | undefined = checked ? { name: "check" } : chosen;
  if (typeof tasks === "string") {
    const loaded = await loadTasks(tasks, { scorer, passMark, attachments, limit, emit });
    const { files } = await findSource(tasks);
    checkIsHidden(files, teams);
    for (const file of files) worlds?.secrets.push(file);
    return loaded;
  }
  const listed = Array.isArray(tasks) ? tasks.slice(0, limit) : tasks.first({ count: limit, seed });
  const bare = checked ? undefined : listed.find(({ gold }) => gold === "");
  if (bare) refuse(`The task ${bare.id} has no gold answer. Give it a \`gold\`.`);
  return listed.map((task) => ({ ...task, scorer: scorer ?? task.scorer }));
}
