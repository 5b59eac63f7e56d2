import { describe, expect, it } from "vitest";
import { formatOf } from "../../../src/models/reply-format.js";
import { ledgerReplySchema, ledgerSchema } from "../../../systems/magentic-one/actions.js";
import system from "../../../systems/magentic-one/index.js";
import { play } from "./play.js";
import { assistant, closing, file, ledger, opening, stalled, web } from "./support.js";

describe("the orchestrator", () => {
  it("takes one step for each model decision, and names the attachments", async () => {
    const { run, view } = await play([opening, assistant("It is 42. TERMINATE"), closing()]);
    expect(run.steps.map(({ turn, agent, calls }) => [turn, agent, calls.length])).toEqual([
      ["facts", "Orchestrator", 1],
      ["plan", "Orchestrator", 1],
      ["ledger", "Orchestrator", 1],
      ["assistant", "Assistant", 1],
      ["ledger", "Orchestrator", 1],
      ["finalAnswer", "Orchestrator", 1],
    ]);
    expect(run).toMatchObject({ outcome: "success", answer: "42", stop: "request-satisfied" });
    expect(view(0).at(-1)).toContain("Attached files:\n- notes.txt");
    expect(view(3).at(-1)).toContain(run.environment);
  });

  it("shows all agents one growing history, without ledgers or tool calls", async () => {
    const { view } = await play([opening, web("web_search", "harbour"), assistant("Hm."), closing()]);
    for (const step of [2, 3, 4, 5, 6]) {
      const history = view(step).slice(1, -1);
      expect(view(step + 1).slice(1, history.length + 1)).toEqual(history);
    }
    // What a provider can cache: each ledger's prompt begins like the last one's, and so do those of the other turns.
    for (const [earlier, later] of [
      [2, 4],
      [4, 6],
      [3, 5],
      [5, 7],
    ])
      expect(view(later)[0]).toBe(view(earlier)[0]);
    expect(view(2)[0]).toMatch(/How tall is the lighthouse.*FileSurfer: opens.*next_speaker/s);
    expect(
      view(7)
        .map((text) => text.split("\n")[0])
        .slice(1, -1),
    ).toEqual([
      "Orchestrator:",
      "Orchestrator (to WebSurfer):",
      "WebSurfer:",
      "Orchestrator (to Assistant):",
      "Assistant:",
    ]);
    expect(view(7).join()).not.toMatch(/It looks so|web_search/);
  });

  it("replans on the fourth stall, however many healthy ledgers came between", async () => {
    const stalls = [stalled, "a", ledger("Assistant", { loop: true }), "b", assistant("c"), stalled, "d", stalled];
    const { turns, state } = await play([opening, ...stalls, "New facts.", "New plan.", closing()]);
    expect(turns.slice(9)).toEqual(["assistant", "ledger", "reviseFacts", "replan", "ledger", "finalAnswer"]);
    expect(state).toMatchObject({ stalls: 0, replans: 1, rounds: 4 });
  });

  it("clears the history and the browser on a replan, but not the FileSurfer's place", async () => {
    const before = [web("visit_url", "coast.example"), file(["open_local_file", "notes.txt"], ["page_down"])];
    const { state, view } = await play([opening, ...before, stalled, "New facts.", "New plan.", closing()], {
      maxStalls: 0,
    });
    expect(view(7).join()).toContain("Coast guide");
    expect(view(8).join()).toContain("New facts.");
    expect(state.history).toEqual([expect.objectContaining({ text: expect.stringMatching(/New facts.*New plan/s) })]);
    expect(state.browser.url).toBe("about:blank");
    expect(state.file).toMatchObject({ path: "notes.txt", page: 1 });
  });

  it("checks satisfaction before stalling", async () => {
    const { run } = await play([opening, ledger("", { done: true, loop: true }), "42"], { maxStalls: 0 });
    expect(run.stop).toBe("request-satisfied");
  });

  it.each([
    ["max-rounds", { maxRounds: 2 }, [assistant("a"), assistant("b")]],
    ["max-replans", { maxStalls: 0, maxReplans: 1 }, [stalled, "Facts.", "Plan.", stalled]],
    ["unknown-speaker", {}, [ledger("constructor")]],
  ])("still answers after %s", async (stop, options, middle) => {
    const { run, turns } = await play([opening, ...middle, "FINAL ANSWER: 42"], options);
    expect(run).toMatchObject({ stop, outcome: "success" });
    expect(turns.at(-1)).toBe("finalAnswer");
  });

  it("reads a fenced ledger after one without a next speaker, as one step", async () => {
    const { next_speaker, ...partial } = ledger("Assistant");
    const fenced = `\`\`\`json\n${JSON.stringify(ledger("Assistant", { done: true }))}\n\`\`\``;
    const { run } = await play([opening, partial, fenced, "42"]);
    expect(run.steps.map((step) => step.calls.length)).toEqual([1, 1, 2, 1]);
  });

  const satisfied = ledger("Assistant", { done: true });
  it.each([
    ["escaped underscores", JSON.stringify(satisfied).replaceAll("_", "\\_")],
    ["judgements in quotes", JSON.stringify(satisfied).replaceAll("true", '"true"').replaceAll("false", '"No"')],
    ["a null speaker", { ...satisfied, next_speaker: { reason: "Done.", answer: null } }],
    ["no speaker or instruction", { ...satisfied, next_speaker: null, instruction_or_question: undefined }],
  ])("reads a satisfied ledger with %s at once", async (_, reply) => {
    const { run } = await play([opening, reply, "42"]);
    expect(run).toMatchObject({ outcome: "success", stop: "request-satisfied" });
    expect(run.steps[2].action).toMatchObject({ is_in_loop: { answer: false } });
  });

  it("asks again if an unsatisfied ledger names nobody, and in the words that stored runs were asked in", async () => {
    const { run } = await play([opening, ledger(null), closing()]);
    expect(run.steps[2].calls).toHaveLength(2);
    expect(formatOf(ledgerReplySchema).instruction).toBe(formatOf(ledgerSchema).instruction);
  });

  it("fails after ten invalid ledgers", async () => {
    const { run } = await play([opening, Array(10).fill("Let me think.")]);
    expect(run).toMatchObject({ outcome: "failure", answer: null, stop: "invalid-action" });
    expect(run.steps[2].calls).toHaveLength(10);
  });

  it.each([
    ["So.\nFINAL ANSWER: a, b\n\nHope that helps.", "a, b"],
    ["**Final answer:** 7", "7"],
    ["FINAL ANSWER: 1\nNo, wait.\nFINAL ANSWER:\n**2**", "2"],
    [" Oslo\n", "Oslo"],
    ["FINAL ANSWER: 42\nTERMINATE", "42"],
    ["FINAL ANSWER: **42** TERMINATE.\r\n", "42"],
    ["42\n\n**TERMINATE**", "42"],
    ["FINAL ANSWER: TERMINATE", "TERMINATE"],
  ])("finds the answer in %j", async (reply, answer) => {
    expect(await system.turns.finalAnswer.decide([], { model: { text: async () => reply } })).toEqual({ answer });
  });

  it("refuses unknown and senseless options", () => {
    expect(system.options.parse({})).toMatchObject({ maxRounds: 20, maxStalls: 3, maxReplans: 3 });
    expect(system.options.safeParse({ maxRound: 5 }).success).toBe(false);
    expect(system.options.safeParse({ maxRounds: 0 }).success).toBe(false);
  });
});
