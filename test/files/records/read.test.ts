import { truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { scanRecords } from "../../../src/files/records/read.js";
import { fieldNamed, refuseProblems } from "../../../src/files/records/record.js";
import { fileWith, inputError } from "./folder.js";

async function readRecords(path: string, options = { headers }) {
  const file = await scanRecords(path, options);
  refuseProblems(file);
  return file.records;
}

const headers = ["question", "answer"];
const fieldsIn = async (content, name?) =>
  (await readRecords(fileWith(content, name), { headers })).map((record) => record.fields);
const shortPlace = ({ place }) => place.replace(/^.*input[.\w]*, /, "");

describe("a file as people save it", () => {
  const clean = [
    { question: 'Which, "really"?\nSay.', answer: "Zürich" },
    { question: "How much?", answer: "1.50" },
  ];
  const csv = 'question,answer\n"Which, ""really""?\nSay.",Zürich\nHow much?,1.50\n';
  const separatedBy = (mark) => csv.replace(/,(?! )/g, mark);
  const [first, second] = [JSON.stringify(clean[0]), '{"question": "How much?", "answer": 1.50}'];
  const yaml =
    '- question: |-\n    Which, "really"?\n    Say.\n  answer: Zürich\n- question: How much?\n  answer: 1.50\n';

  it.each(
    Object.entries({
      CSV: csv,
      "a byte-order mark and CRLF": `\ufeff${csv.replaceAll("\n", "\r\n")}`,
      "CR alone": csv.replaceAll("\n", "\r"),
      semicolons: `sep=;\n${separatedBy(";")}`,
      "UTF-16 with tabs": Buffer.from(`\ufeff${separatedBy("\t")}`, "utf16le"),
      "a title that looks like YAML": `Tasks: March\n\n${csv}`,
      "a title that is a header's word": `Question,\n,\n${csv}`,
      "a title with a stray quote": `[Draft] 5" disks\n${csv}`,
      "blank rows and a repeated header": csv.replace("How", ",\n\nquestion,answer\nHow"),
      "pandas' index": ',question,answer\n0,"Which, ""really""?\nSay.",Zürich\n1,How much?,="1.50"\n',
      "spaces around quotes": 'question, answer\n "Which, ""really""?\nSay." , Zürich\nHow much?, "1.50"\n',
      "JSON Lines": `${first}\n\n${second}`,
      "JSON Lines joined with cat": `\ufeff${first}\n\ufeff${second}\n`,
      "JSON with a comment and a trailing comma": `// mine\n[${first},\n${second},\n]`,
      "JSON that wraps a list": `{"version": 2, "data": [\n${first},\n${second}]}`,
      "a Markdown fence": `\`\`\`json\n${first}\n${second}\n\`\`\`\n`,
      YAML: `# mine\n${yaml}`,
      "YAML documents": `---\n${stringify(clean[0])}---\nquestion: How much?\nanswer: 1.50\n`,
    }),
  )("%s", async (_name, content) => {
    expect(await fieldsIn(content)).toEqual(clean);
  });

  it("goes by the name, and says so of a file in another format", async () => {
    await expect(fieldsIn(yaml, "a.csv")).rejects.toEqual(inputError(/extension of its format/));
    await expect(fieldsIn(csv, "a.json")).rejects.toEqual(inputError(/line 1: not valid JSON/));
    await expect(fieldsIn("What?,7", "a.dat")).rejects.toEqual(inputError(/End it with .csv/));
    await expect(fieldsIn(first, "a.txt")).rejects.toEqual(inputError(/extension of its format/));
    await expect(fieldsIn("PAR1\0", "a.csv")).rejects.toEqual(inputError(/misnamed Parquet/));
    expect(await fieldsIn(separatedBy("\t"), "a.txt")).toEqual(clean);
    expect(await fieldsIn(`${first}\n${second}`, "a.json")).toEqual(clean);
    expect(await fieldsIn(JSON.stringify(clean, null, 2), "a.jsonl")).toEqual(clean);
  });

  it("reads back any text from CSV, JSON Lines and YAML", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."a1é ,;:\"'\n\t#-{}[]|\\"), minLength: 1 }).map((s) => `x${s}x`);
    const cell = (value) => `"${value.replaceAll('"', '""')}"`;
    const rows = fc.array(fc.record({ question: text, answer: text }), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(rows, async (records) => {
      const table = ["question,answer", ...records.map((row) => `${cell(row.question)},${cell(row.answer)}`)];
      for (const lines of [table, records.map((row) => JSON.stringify(row)), [stringify(records)]]) {
        expect(await fieldsIn(lines.join("\n"))).toEqual(records);
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });
});

describe("values", () => {
  it("keeps as text what parsing would respell", async () => {
    expect(
      await fieldsIn('{"a": 1.50, "b": 12345678901234567890, "c": 1e3, "d": 7, "e": NaN, "f": true}', "a.json"),
    ).toEqual([{ a: "1.50", b: "12345678901234567890", c: "1e3", d: 7, e: null, f: true }]);
    expect(
      await fieldsIn("%YAML 1.1\n---\na: no\nb: 007\nc: 0x1F\nd: 7\ne: ~\nf: 2021-03-04\ng: 10:30\n", "a.yaml"),
    ).toEqual([{ a: "no", b: "007", c: "0x1F", d: 7, e: null, f: "2021-03-04", g: "10:30" }]);
  });

  it("lets a thousand YAML records share an anchor", async () => {
    const fields = await fieldsIn(`- &first {question: q, answer: a}\n${"- {<<: *first, answer: b}\n".repeat(1000)}`);
    expect(fields[1000]).toEqual({ question: "q", answer: "b" });
  });

  it("leaves out a YAML comment that is plainly one", async () => {
    const text = "- question: Is C# it? # easy\n  answer: New York  # city\n  id: a # first\n  level: 3 #hard\n  #end";
    expect(await fieldsIn(text)).toEqual([{ question: "Is C# it?", answer: "New York", id: "a", level: 3 }]);
  });

  it("treats __proto__ as a name", async () => {
    const [fields] = await fieldsIn('{"__proto__": {"answer": 1}}', "a.json");
    expect(Object.keys(fields)).toEqual(["__proto__"]);
    expect(fields.answer).toBeUndefined();
  });

  it("reads nested columns, long integers, floats and decimals from Parquet", async () => {
    const schema = [
      { name: "root", num_children: 4 },
      { name: "entry", repetition_type: "REQUIRED", num_children: 1 },
      { name: "step", type: "INT64", repetition_type: "REQUIRED" },
      { name: "long", type: "INT64", repetition_type: "REQUIRED" },
      { name: "float", type: "FLOAT", repetition_type: "REQUIRED" },
      { name: "price", type: "INT64", converted_type: "DECIMAL", scale: 2, precision: 9, repetition_type: "REQUIRED" },
    ];
    const row = { entry: { step: 4n }, long: 2n ** 62n + 1n, float: 0.1, price: -1.5 };
    const columnData = Object.entries(row).map(([name, value]) => ({ name, data: [value] }));
    const [record] = await readRecords(fileWith(new Uint8Array(parquetWriteBuffer({ columnData, schema }))));
    expect(record.fields).toEqual({ entry: { step: 4 }, long: "4611686018427387905", float: 0.1, price: "-1.50" });
    expect(shortPlace(record)).toBe("row 1");
  });

  it("finds a field however it is spelt", () => {
    expect(fieldNamed({ "Question ID": "a" }, "id", "question_id")).toBe("a");
  });
});

describe("places and problems", () => {
  it.each([
    ['Title\n\nquestion,answer\n"a\nb",1\n\nc, d?,2\n5" nail,3\n', ["line 4", "line 8"], ["line 7"]],
    ['question,answer\n"open,1\n"next",2\nlast,3\n', ["line 4"], ["line 2"]],
    ['question,answer\na,1\n"open,1\nlast,3\n', ["line 2"], ["line 3"]],
    ['{"question": \n{"question": "a"}\n\n7\n{"question": "b"}\n', ["line 2", "line 5"], ["line 1", "line 4"]],
    ['[\n  {\n    "question": "a"\n  },\n  null\n]', ["line 2"], ["line 5"]],
    ['[{"question": "a"}, {"question": "b"}]', ["line 1, record 1", "line 1, record 2"], []],
    ["tasks:\n  - question: a\n\n  - question: b\n  - text\n", ["line 2", "line 4"], ["line 5"]],
  ])("in %j", async (content, good, bad) => {
    const { records, problems } = await scanRecords(fileWith(content), { headers });
    expect(records.map(shortPlace)).toEqual(good);
    expect(problems.map(shortPlace)).toEqual(bad);
  });

  const aliases = Array.from({ length: 20 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  it.each([
    ["a bad line", '{"question": "a"}\n{"question": "b" "answer": 1}', /line 2: not valid JSON \(comma expected/],
    ["cut-off JSON", '[\n{"question": "a"},\n{"question": "b"', /line 3: not valid JSON/],
    ["a field twice", '{"answer": 1,\n"answer": 2}', /line 2: the field "answer" appears twice/],
    ["a forgotten dash", "- question: a\n  answer: 1\n  question: b\n", /line 3: .*keys must be unique.*"- "/],
    ["a colon in YAML", "- question: a\n  answer: Note: this\n", /line 2: not valid YAML/],
    ["a no-break space in YAML", "- question:\u00a0a\n  answer: b\n", /line 1: .*no-break spaces/],
    ["a YAML tag", "- question: a\n  answer: !important notice\n", /line 2: not valid YAML/],
    ["a # in a YAML question", "- answer: a\n  question: Who was ranked #1 in 2010?", /line 2: .*in quotes/],
    ["a # in a YAML answer", "- question: a\n  answer: Room #12", /line 2: .*"Room".*in quotes/],
    ["a spaced # in YAML", "- question: What is the # of legs?\n  answer: Room # 12", /line 1: .*in quotes/],
    ["a YAML answer that is all comment", "- question: a\n  answer: #ff0000", /line 2: .*in quotes/],
    ["a header twice", "question,answer,answer\n", /line 1: the header "answer" appears twice/],
    ["no header", "\nWhat?,7\n", /line 2: "What\?,7".*"question" and "answer"/],
    ["a legacy code page", Buffer.from("question,answer\na,Zürich\n", "latin1"), /line 2: this is not UTF-8/],
    ["an archive", gzipSync("question,answer"), /NUL.*a workbook, an archive/],
    ["an LFS pointer", "version https://git-lfs.github.com/spec/v1\n", /git lfs pull/],
    ["cut-off Parquet", "PAR1 and no more", /not readable Parquet/],
    ["JSON with too many values", `[${"{},".repeat(4_000_001)}]`, /over 4000000 commas/],
    ["deep JSON", "[".repeat(100_000), /nested more than 100 deep/],
    ["deep YAML", `a: ${"[".repeat(100_000)}`, /nested more than 100 deep/],
    ["an alias bomb", ["a0: &a0 [x, x]", ...aliases].join("\n"), /aliases of aliases/],
    ["an alias of itself", "a: &a [*a]", /no earlier anchor/],
    ["too many lines", `question,answer\n${"a,b\n".repeat(1_000_001)}`, /over 1000000 lines/],
    ["nothing but bad rows", `question,answer\n${"a,b,c\n".repeat(10_001)}`, /line 2: .*\nOver 10000 records/],
  ])("refuses %s", async (name, content, message) => {
    const extension = /YAML|alias|dash/.test(name) ? "yaml" : /JSON|a bad line|a field/.test(name) ? "json" : "csv";
    await expect(fieldsIn(content, `a.${name.includes("Parquet") ? "parquet" : extension}`)).rejects.toEqual(
      inputError(message),
    );
  });

  it("refuses a huge file by its size, and a missing one by name", async () => {
    const path = fileWith("");
    truncateSync(path, 257 * 1024 * 1024);
    await expect(readRecords(path)).rejects.toEqual(inputError(/over the limit of 256 MB/));
    await expect(readRecords(`${path}2`)).rejects.toEqual(inputError(/input.csv2: there is no such file/));
  });
});

it.each(["question,answer\nWhy?,1\n", "- question: Why?\n"])("blames the name for %j as .json", async (text) => {
  await expect(fieldsIn(text, "input.json")).rejects.toThrow("give it the extension of its format");
});

it("reads JSON with comments under the name that editors give it", async () => {
  expect(await fieldsIn('// Mine.\n[{"question": "Why?"}]', "input.jsonc")).toEqual([{ question: "Why?" }]);
});
