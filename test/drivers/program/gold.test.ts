import { expect, it } from "vitest";
import { stringify } from "yaml";
import { goldCheckOf } from "../../../src/drivers/program/gold.js";
import { JSON_ANSWERS } from "../../../src/trajectory/task.js";

const check = (content: string | Buffer, question: string, gold: string) => () =>
  goldCheckOf([["data.txt", Buffer.from(content)]])({ question, gold });

const asPython = (value: object) =>
  JSON.stringify(value).replace(/[^ -~]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);

it.each([
  ['Where is "International Business Machines" based?', "Armonk"],
  ["Какой город стоит в устье Невы?", "Петербург"],
  ["法国的首都是哪一座城市？", "巴黎"],
  [`Ann has ${"very ".repeat(30)}many pears.\nWhat is 3 \\times \\nu, if \\nu is 6?`, "18"],
])("knows a copy of a task, however it is saved: %s", (question, gold) => {
  const table = `question,answer\r\n"${question.replaceAll('"', '""')}",${gold}`;
  const copies = [JSON.stringify, asPython, stringify].map((save) => save({ question, gold }));
  for (const copy of [...copies, table, Buffer.from(`\ufeff${table}`, "utf16le")]) {
    for (const told of [question, `Solve: ${question}`, question + JSON_ANSWERS])
      expect(check(copy, told, gold)).toThrow("data.txt holds a task's question and its gold answer");
  }
});

it.each([
  ['Where is "International Business Machines" based?', "Armonk"],
  ["International Business Machines 的总部在哪里？", "阿蒙克"],
  ["Here is a sentence. International Business Machines is an American firm. Where is it?", "Armonk"],
])("lets a program have a corpus in which to look the answer up: %s", (question, gold) => {
  const corpus = '{"text": "International Business Machines is an American firm. It is based in Armonk (阿蒙克)."}';
  expect(check(corpus, question, gold)).not.toThrow();
});
