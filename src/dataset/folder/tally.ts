import { agentKey, agentsOf } from "../../logs/log.js";
import { Counter } from "../../trajectory/collections.js";
import { ruleNameOf } from "../../trajectory/old-rule.js";
import { BlindRules, rulesThatPick } from "./blind-rules.js";
import type { Evidence, Failure } from "./format.js";
import { decisiveFix, originOf, reasonOf, UNEXPLAINED } from "./log.js";
import { type Split, splitOf } from "./rows.js";
import { blameAt, blamedFault, type Standing, standingOf } from "./standing.js";

export const FIFTHS = ["first", "second", "third", "fourth", "last"] as const;

/** What a dataset holds. */
export interface Holdings {
  /** Files in `logs/`. */
  written: number;
  /** Labelled failures that are in the full export only, since a log has no entry for their step. */
  withoutEntry: number;
  /** Uncertified blind spots, which are a set of their own. */
  blindSpots: number;
  /** Other failures with an empty or uncertified C(τ). */
  unlabelled: number;
  /** How many of all these were labelled by the first release's rule. */
  oldRule: number;
}

/** What the card says of a dataset, gathered one failure at a time. */
export class Tally {
  imported = 0;
  readonly standings = new Counter<Standing>();
  /** Those that have a log. */
  readonly logged = new Counter<Standing>();
  oldRule = 0;
  readonly models = new Counter();
  readonly methods = new Counter();
  readonly seeds = new Counter<number>();

  // Of the certified labels.
  readonly kinds = new Counter();
  readonly systems = new Counter();
  readonly origins = new Counter();
  readonly splits = new Counter<Split>();
  readonly agents = new Counter();
  readonly positions = new Counter();
  readonly faults = new Counter();
  readonly runFlags = new Counter();
  readonly fixFlags = new Counter();
  unexplained = 0;
  /** Injected failures whose label is not the planted step. */
  readonly elsewhere = { earlier: 0, later: 0 };

  // Of the labels as the logs give them.
  readonly blindRules = new BlindRules();
  /** By system, since methods are often scored on one team's logs. */
  readonly teamRules = new Map<string, BlindRules>();
  readonly speakers = new Counter();
  /** The expected hits of guessing at random. */
  readonly random = { step: 0, agent: 0 };

  get holdings(): Holdings {
    const { standings, logged, imported, oldRule } = this;
    return {
      written: logged.of("certified") + imported,
      withoutEntry: standings.of("certified") - logged.of("certified"),
      blindSpots: standings.of("blind-spot"),
      unlabelled: standings.of("no-decisive-error") + standings.of("uncertified"),
      oldRule,
    };
  }

  add(evidence: Evidence): void {
    if (evidence.kind === "imported") {
      this.imported++;
      return;
    }
    const { run, label } = evidence;
    const standing = standingOf(label);
    this.standings.add(standing);
    if (evidence.file !== null) this.logged.add(standing);
    if (!label.method.rule) this.oldRule++;
    const team = [run.settings.model, ...Object.values(run.settings.agentModels), label.model];
    for (const id of new Set([...team, label.corrector.model].flatMap((it) => it?.id ?? []))) this.models.add(id);
    this.methods.add(describeMethod(evidence));
    this.seeds.add(label.seed);
    if (label.earliest && standing === "certified") this.#addLabel(evidence, label.earliest.step);
  }

  #addLabel(failure: Failure, step: number): void {
    const { run, label, injection, log } = failure;
    this.systems.add(`${run.system.name} (version ${run.system.version})`);
    this.kinds.add(label.kind ?? "none");
    this.origins.add(originOf(failure));
    this.splits.add(splitOf(failure));
    this.agents.add(run.steps[step]?.agent ?? "");
    this.positions.add(FIFTHS[Math.floor((FIFTHS.length * step) / run.length)] ?? "last");
    for (const flag of run.flags) this.runFlags.add(flag);
    const fix = decisiveFix(label, step);
    for (const flag of fix?.flags ?? []) this.fixFlags.add(flag);
    if (fix && reasonOf(fix) === UNEXPLAINED) this.unexplained++;
    const fault = blamedFault(failure);
    if (fault) this.faults.add(fault);
    else if (injection) this.elsewhere[step < injection.step ? "earlier" : "later"]++;

    const blame = blameAt(failure, step);
    if (!blame) return;
    const ofTeam = this.teamRules.get(run.system.name) ?? new BlindRules();
    this.teamRules.set(run.system.name, ofTeam);
    const hits = rulesThatPick(log, blame.step);
    for (const rules of [this.blindRules, ofTeam]) rules.add(failure.task.question, hits);
    this.speakers.add(blame.agent);
    const speakers = new Set(agentsOf(log).map(agentKey));
    this.random.step += 1 / log.history.length;
    this.random.agent += speakers.has(agentKey(blame.agent)) ? 1 / speakers.size : 0;
  }
}

function describeMethod({ label }: Failure): string {
  const { method, corrector, temperature } = label;
  const gold = corrector.name === "critic" ? `, ${corrector.sawGold ? "with" : "without"} the gold answer` : "";
  return (
    `rule ${ruleNameOf(label)}; search ${method.search}; corrector ${corrector.name} (${corrector.model?.id ?? "no model"}${gold}); ` +
    `${method.test} test, alpha ${method.alpha}, minimum effect ${method.minEffect}${method.minH ? ` and Cohen's h ${method.minH}` : ""}, ` +
    `up to ${method.maxSamples} replays an arm and ${method.fixes} fixes a step; temperature ${temperature}`
  );
}
