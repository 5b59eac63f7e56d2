import { randomStream } from "./random.js";

/** The exact chances of success after each thing that can be done at a step. */
export interface Chances {
  readonly keep: number;
  readonly fix: number;
  readonly retake: number;
  /** The recorded action was a mistake. */
  readonly slipped: boolean;
  /** The critic suspects it. */
  readonly flagged: boolean;
}

/** A failed run whose effects are all known. */
export interface Truth {
  readonly key: number;
  readonly steps: readonly Chances[];
  /** A replay that fails makes this many times the calls of one that succeeds, and so finishes later. */
  readonly failureLength?: number;
  /** The score itself is sampled, so that not even a replay from the last step is exact. */
  readonly noisyScore?: boolean;
  /** The corrector has no second fix to offer. */
  readonly oneFix?: boolean;
}

/** A team is on track or derailed. Each step can derail it, or bring it back. */
interface Chain {
  readonly length: number;
  slip(step: number): number;
  recover(step: number): number;
  /** Whether a fix at this step also undoes an earlier slip. */
  mends(step: number): boolean;
}

/** How often the critic flags a mistake, and a sound step. */
export interface Critic {
  readonly finds: number;
  readonly falseAlarms: number;
}

type Random = () => number;
type Unflagged = Omit<Chances, "flagged"> & { flagged?: boolean };
type Drawn = Omit<Truth, "key" | "steps"> & { steps: Unflagged[]; critic?: Critic };
type Shape = (length: number, base: number, random: Random) => Drawn;

const CRITIC: Critic = { finds: 0.9, falseAlarms: 0.15 };
const verifierOf = (length: number): number => Math.floor(0.8 * length);

/**
 * `base` is the chance of a run with no slip. One step in five checks earlier work. A team whose base is 0 always errs
 * at one step, and half the time at the last.
 */
function plainChain(length: number, base: number, random: Random): Chain {
  const mends = () => random() < 0.2;
  if (base > 0) return { length, slip: () => 1 - base ** (1 / length), recover: () => 0.15 / length, mends };
  const blind = Math.floor(random() * verifierOf(length));
  const slip = (step: number) => (step === blind ? 1 : step === length - 1 ? 0.5 : 0);
  return { length, slip, recover: () => 0.02 / length, mends };
}

/** Whether the team is on track after each step, in a run that failed. */
function failedPath(chain: Chain, random: Random): boolean[] {
  for (;;) {
    let onTrack = true;
    const path = Array.from({ length: chain.length }, (_, step) => {
      onTrack = onTrack ? random() >= chain.slip(step) : random() < chain.recover(step);
      return onTrack;
    });
    if (!onTrack) return path;
  }
}

/** The chances along a path, by backward induction. */
function chancesOf(chain: Chain, path: readonly boolean[], alsoSlipped = -1): Unflagged[] {
  const steps: Unflagged[] = [];
  let [on, off] = [1, 0];
  for (let step = chain.length - 1; step >= 0; step--) {
    const [before, after] = [path[step - 1] ?? true, path[step]];
    const onBefore = on + chain.slip(step) * (off - on);
    const offBefore = off + chain.recover(step) * (on - off);
    steps.push({
      keep: after ? on : off,
      fix: before || after || chain.mends(step) ? on : off,
      retake: before ? onBefore : offBefore,
      slipped: (before && !after) || step === alsoSlipped,
    });
    [on, off] = [onBefore, offBefore];
  }
  return steps.reverse();
}

function distinctSteps(count: number, length: number, random: Random): number[] {
  const steps = new Set<number>();
  while (steps.size < count) steps.add(Math.floor(random() * length));
  return [...steps].sort((a, b) => a - b);
}

const plain: Shape = (length, base, random) => {
  const chain = plainChain(length, base, random);
  return { steps: chancesOf(chain, failedPath(chain, random)) };
};

/** At a base of 0, the team nearly always errs at each of these steps. */
function erringAt(steps: readonly number[], chain: Chain, base: number): Chain {
  return base > 0 ? chain : { ...chain, slip: (step) => (steps.includes(step) ? 0.99 : 0) };
}

/** A first error leaves the team 20 to 60% of its chance, and a second takes the rest. */
function twoFalls(climbs: boolean): Shape {
  return (length, base, random) => {
    const [first = 0, second = 0] = distinctSteps(2, length, random);
    const chain = { ...erringAt([first], plainChain(length, base, random), base), mends: () => false };
    const upTo = (end: number) => Array.from({ length }, (_, step) => step < end);
    if (base === 0) return { steps: chancesOf(chain, upTo(first), second) };
    const sound = chancesOf(chain, upTo(second));
    const left = 0.2 + 0.4 * random();
    const hurt = (chance: number) => left * (climbs ? chance : Math.min(chance, sound[first].retake));
    const steps = sound.map((it, step) => {
      if (step <= first) return step < first ? it : { ...it, keep: hurt(it.keep), slipped: true };
      return { ...it, keep: hurt(it.keep), fix: hurt(it.fix), retake: hurt(it.retake) };
    });
    return { steps };
  };
}

/**
 * A lucky step lifts the team's chance by 1.2 to 2 times the resolution, and a slip one to three steps on takes that back.
 * A later slip is fatal. Where the chance is too high to be lifted so, the run is plain.
 */
const briefHighPoint: Shape = (length, base, random) => {
  const [first = 0, second = 0] = distinctSteps(2, length, random);
  const chain = { ...erringAt([second], plainChain(length, base, random), base), mends: () => false };
  const path = Array.from({ length }, (_, step) => step < second);
  const steps = chancesOf(chain, path);
  const angle = Math.asin(Math.sqrt(steps[second].retake)) + 0.36 + 0.24 * random();
  const lucky = first - 1 - Math.floor(3 * random());
  if (base === 0 || angle > Math.PI / 2) return { steps };
  const high = Math.sin(angle) ** 2;
  return {
    steps: steps.map((it, step) => ({
      ...it,
      ...(step >= lucky && step < first && { keep: high, fix: high }),
      ...(step > lucky && step <= first && { retake: high, fix: high }),
      ...(step === first && { slipped: true }),
    })),
  };
};

const SHAPES = {
  plain,
  /** The team gets over its first slip by luck, and a later one is fatal. */
  "recovered slip": (length, base, random) => {
    const [slip = 0, back = 0, fatal = 0] = distinctSteps(3, length, random);
    const path = Array.from({ length }, (_, step) => step < slip || (step >= back && step < fatal));
    return { steps: chancesOf(erringAt([slip, fatal], plainChain(length, base, random), base), path) };
  },
  /** No fix undoes another step's error. In half of the runs the team nearly always makes the second one again. */
  "two errors": (length, base, random) => {
    const [first = 0, second = 0] = distinctSteps(2, length, random);
    const { slip } = erringAt([first], plainChain(length, base, random), base);
    const trap = random() < 0.5 ? second : -1;
    const chain = { length, slip: (step) => (step === trap ? 0.99 : slip(step)), recover: () => 0, mends: () => false };
    const path = Array.from({ length }, (_, step) => step < first);
    return { steps: chancesOf(chain, path, second) };
  },
  /** A late step rescues three in ten derailed runs (none at a base of 0), and every one once it is fixed. */
  verifier: (length, base, random) => {
    const verifier = verifierOf(length);
    const chain: Chain = {
      ...plainChain(length, base, random),
      recover: (step) => (step === verifier && base > 0 ? 0.3 : 0),
      mends: (step) => step === verifier,
    };
    const path = failedPath(chain, random);
    return { steps: chancesOf(chain, path, path[verifier - 1] || path[verifier] ? -1 : verifier) };
  },
  /** No action matters. Half of these tasks always fail; the rest succeed at the base rate, by the scorer's luck. */
  "no fix helps": (length, base, random) => {
    const chance = random() < 0.5 ? 0 : base;
    const step = { keep: chance, fix: chance, retake: chance, slipped: false };
    return { steps: Array.from({ length }, () => step), noisyScore: chance > 0 };
  },
  "slow failures": (length, base, random) => ({ ...plain(length, base, random), failureLength: 3 }),
  /** The team always errs at one step, which the critic flags. Past it, it succeeds at the base rate (half at 0). */
  "blind spot": (length, base, random) => {
    const blind = Math.floor(random() * verifierOf(length));
    const slip = (step: number) =>
      step < blind ? 0 : step === blind ? 1 : 1 - (base || 0.5) ** (1 / (length - 1 - blind));
    const chain = { ...plainChain(length, 0, random), slip };
    const steps = chancesOf(
      chain,
      Array.from({ length }, (_, step) => step < blind),
    );
    return { steps: steps.map((step) => (step.slipped ? { ...step, flagged: true } : step)) };
  },
  /** At three in ten sound steps of a run that is on track, the corrector adds the method, and the team then succeeds. */
  "over-help": (length, base, random) => {
    const { steps } = plain(length, base, random);
    const derails = steps.findIndex(({ slipped }) => slipped);
    return {
      steps: steps.map((it, step) => (step < derails && random() < 0.3 ? { ...it, fix: Math.max(it.fix, 0.95) } : it)),
    };
  },
  /** The team's chance stays where the first error left it. */
  "two falls": twoFalls(false),
  /** It climbs again, to anywhere below or above where it stood, so the two high points are often all but level. */
  "partial comeback": twoFalls(true),
  /** The chain on which costs are compared. The critic always flags a late verifier, whose one fix rescues any run. */
  "flagged verifier": (length, base, random) => {
    const verifier = verifierOf(length);
    const recover = () => (base > 0 ? 0.1 : 0.02) / length;
    const chain = { ...plainChain(length, base, random), recover, mends: (step) => step === verifier };
    const path = failedPath(chain, random);
    const steps = chancesOf(chain, path).map((it, step) =>
      step === verifier && !path[step - 1] ? { ...it, flagged: true } : it,
    );
    return { steps, oneFix: true };
  },
  "critic finds nothing": (length, base, random) => ({
    ...plain(length, base, random),
    critic: { finds: 0, falseAlarms: 0 },
  }),
  "brief high point": briefHighPoint,
} satisfies Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;
export const SHAPE_NAMES = Object.keys(SHAPES) as ShapeName[];

export function drawRun(shape: ShapeName, length: number, base: number, key: number, chosen?: Critic): Truth {
  const random = randomStream(key);
  const { steps, critic = chosen ?? CRITIC, ...rest }: Drawn = SHAPES[shape](length, base, random);
  const flags = ({ slipped }: Unflagged) => random() < (slipped ? critic.finds : critic.falseAlarms);
  return { key, ...rest, steps: steps.map((step) => ({ flagged: flags(step), ...step })) };
}

/** Retaking a derailed step gives the team one more slim chance to recover. Blaming it for that counts against us. */
export const NO_EFFECT = 0.02;
/** A chance up to this is next to none. */
const NO_CHANCE = 0.05;

/** The earliest error by the definition, however small its effect and whether or not the critic flags it. */
export function trueError({ steps }: Truth): number | undefined {
  const step = steps.findIndex(({ retake, keep, fix, slipped, flagged }, index) => {
    const bestLater = Math.max(...steps.slice(index).map((later) => later.keep));
    const isSlip = retake - keep > NO_EFFECT && retake > bestLater;
    return isSlip || ((slipped || flagged) && bestLater <= NO_CHANCE && fix - keep > NO_EFFECT);
  });
  return step < 0 ? undefined : step;
}

/** Whether the first chance stands above the second by the default resolution. */
export const isResolved = (high: number, low: number): boolean =>
  high - low >= 0.1 && 2 * (Math.asin(Math.sqrt(high)) - Math.asin(Math.sqrt(low))) >= 0.6;
