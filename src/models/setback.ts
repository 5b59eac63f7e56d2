import { messageOf } from "../trajectory/errors.js";

type SetbackKind =
  | "key"
  | "quota"
  | "unknown-model"
  | "filtered"
  /** A 403, which may be for the key or for one prompt. */
  | "forbidden"
  | "overflow"
  | "rate-limit"
  | "timeout"
  /** Nothing that speaks the protocol is at that address. */
  | "absent"
  | "passing"
  /** The server could not parse what its own model wrote. */
  | "bad-sample"
  /** A provider's client threw with no status, as it does for an error in mid-stream. */
  | "unexplained"
  /** Asking the same again will not help. */
  | "rejected";

/** Why an attempt failed. Its text comes from the server, and may hold a key. */
export interface Setback {
  kind: SetbackKind;
  status: number | undefined;
  text: string;
  /** The parameter that the server blames, if it names one in a field of its own. */
  parameter: string | undefined;
  retryAfterMs: number | undefined;
}

/** A failure that no HTTP status tells of. */
export class BadResponse extends Error {
  constructor(
    readonly kind: "absent" | "passing",
    message: string,
  ) {
    super(message);
  }
}

const QUOTA =
  /insufficient[_ ](quota|credits|balance|funds)|billing_hard_limit|billing_not_active|credit balance is too low|key limit exceeded|reached your [\w ]*usage limit/i;
const FILTERED =
  /content[_ ]filter|content[_ ](management )?policy|ResponsibleAIPolicy|invalid_prompt|requires moderation|was flagged|request blocked|guardrail/i;
const OVERFLOW =
  /context[_ ](length|size|window|limit)|maximum (model|prompt) length|(prompt|input) is too long|input tokens exceed|exceeds the maximum number of tokens|reduce the length of|string_above_max_length/i;
const BAD_KEY = /invalid[_ ]api[_ ]key|api[_ ]key[_ ](not valid|invalid|expired)|incorrect api key/i;
const UNKNOWN_MODEL =
  /model_not_found|DeploymentNotFound|not a valid model|(invalid|unknown) model|model \S+ (not found|does not exist)/i;
const ABSENT =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|CERT|ERR_SSL|UNABLE_TO_VERIFY|bad port/;
const DROPPED =
  /ECONN|EPIPE|ETIMEDOUT|UND_ERR|fetch failed|Connection error|socket hang up|terminated|overloaded_error|api_error/;

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

/** Reads the errors of any provider's client: they share no class, only habits. */
export function diagnose(error: unknown, mayStream = false): Setback {
  const chain: unknown[] = [];
  for (let link = error; link !== undefined && chain.length < 5; link = field(link, "cause")) chain.push(link);
  const find = (...names: string[]): unknown[] => chain.flatMap((link) => names.map((name) => field(link, name)));
  const status = find("status", "status_code", "statusCode").find((value) => typeof value === "number");
  const codes = find("code", "type", "name").filter((value) => typeof value === "string");
  const text = [...new Set(chain.map(messageOf))].filter(Boolean).join(" ");
  const retryAfterMs = retryAfter(find("headers").find(Boolean), text);
  // Further on, an error may echo the prompt, whose words must not be taken for the server's.
  const clues = `${codes.join(" ")} ${text.slice(0, 600)}`;
  const read =
    chain.find((link) => link instanceof BadResponse)?.kind ?? kindOf(status, clues, retryAfterMs !== undefined);
  const kind = mayStream && status === undefined && read === "rejected" ? "unexplained" : read;
  return { kind, status, text, parameter: find("param").find((value) => typeof value === "string"), retryAfterMs };
}

/** Whether an error's words alone, with no status, say that asking the same again will not help. */
export function isLasting(words: string): boolean {
  return [QUOTA, FILTERED, OVERFLOW, BAD_KEY, UNKNOWN_MODEL].some((pattern) => pattern.test(words));
}

function kindOf(status: number | undefined, clues: string, hasRetryHint: boolean): SetbackKind {
  if (status === undefined) {
    if (ABSENT.test(clues)) return "absent";
    if (/TimeoutError|timed out/.test(clues)) return "timeout";
    if (DROPPED.test(clues)) return "passing";
    if (clues.includes("rate_limit_error")) return "rate-limit";
    return clues.includes("ContextOverflowError") ? "overflow" : "rejected";
  }
  // llama.cpp has reported both of these as HTTP 500.
  if (clues.includes("exceed_context_size_error")) return "overflow";
  if (clues.includes("output that does not match the expected")) return "bad-sample";
  if (status >= 500 || status === 408 || status === 409 || status === 425) return "passing";
  // OpenRouter reserves credit for the calls in flight, and says when some will be free.
  if (status === 402 && hasRetryHint) return "rate-limit";
  if (status === 402 || QUOTA.test(clues)) return "quota";
  if (status === 429) {
    // Gemini words its limit per minute like OpenAI's spent quota, but says when to come back.
    if (/exceeded your current quota/i.test(clues) && !hasRetryHint) return "quota";
    return /request too large/i.test(clues) ? "rejected" : "rate-limit";
  }
  if (FILTERED.test(clues)) return "filtered";
  if (status === 401 || BAD_KEY.test(clues)) return "key";
  if (status === 403) return "forbidden";
  if (status === 404 || status === 405 || UNKNOWN_MODEL.test(clues)) return "unknown-model";
  return status === 413 || OVERFLOW.test(clues) ? "overflow" : "rejected";
}

function retryAfter(headers: unknown, text: string): number | undefined {
  const get = field(headers, "get");
  const header = (name: string): string =>
    String((typeof get === "function" ? get.call(headers, name) : field(headers, name)) ?? "");
  const number = (value = ""): number => (/^\d+(\.\d+)?$/.test(value) ? Number(value) : Number.NaN);
  const hint = /(?:try again|retry) (?:in|after) (?:(\d+)h)?(?:(\d+)m(?!s))?([\d.]+) ?(ms|s)/i.exec(text) ?? [];
  const [, hours = "0", minutes = "0", amount, unit] = hint;
  const found = [
    number(header("retry-after-ms")),
    number(header("retry-after")) * 1000,
    Date.parse(header("retry-after")) - Date.now(),
    (number(hours) * 60 + number(minutes)) * 60_000 + number(amount) * (unit === "ms" ? 1 : 1000),
  ].find(Number.isFinite);
  return found === undefined ? undefined : Math.max(found, 0);
}
