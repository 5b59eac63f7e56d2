import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { type AddressInfo, createServer, Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { refuse } from "../../../trajectory/errors.js";
import { bubblewrapCommand, systemMounts } from "../../../world/sandbox/native/bubblewrap.js";
import { exitCodeOf, killGroup } from "../../../world/sandbox/native/process.js";
import { baseEnvironment, type Places, proxyEnvironment } from "./environment.js";
import { OUTPUTS, readTail, SHOWN } from "./folder.js";
import type { Installation } from "./machine.js";
import { killStrays } from "./processes.js";

/** What all of a command's runs in one job have in common. */
export interface Site {
  /** Undefined on the host. */
  bwrap: string | undefined;
  installation: Installation;
  mounts: readonly string[];
  /** The user's. */
  folder: string;
  env: Readonly<Record<string, string>>;
  /** The job's folder, with `ca.pem`, `hosts` and `passwd`. */
  shared: string;
  /** Whether the user has allowed a loopback host. */
  loopback: boolean;
}

export interface Launch {
  command: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** Takes each connection to the proxy. Without it there is no network at all. */
  serve?: (socket: Socket, base: string) => void;
  /** The command is the sandbox's first process, and reads orders on descriptor 4. */
  first?: boolean;
  /** A folder of `root` to copy over the others. */
  overlay?: string;
}

export interface Launched {
  pid: number;
  control: Duplex;
  /** The exit code, as a shell gives it, once no process is left. */
  ended: Promise<number>;
  kill(): void;
}

const PYTHON = join(
  dirname(createRequire(import.meta.url).resolve("butfor/package.json")),
  "src/drivers/program/python",
);
export const INSIDE: Places = { root: "/butfor", tmp: "/tmp", python: "/butfor/python", certificate: "/butfor/ca.pem" };
const PORT = 8471;

/** A socket stays in the network that it was made in, so butfor listens there with no route in or out. */
const HAND_OVER = `const s = require("net").createServer().listen(${PORT}, "127.0.0.1", () => process.send("", s, process.exit))`;

export const HOST_ADVICE =
  "Without bubblewrap, pass --sandbox host. The program and all that its agents run then have your files and " +
  "network, and repeat whatever they do there in each of hundreds of replays.";

export function shownPaths({ installation, mounts }: Pick<Site, "installation" | "mounts">): string[] {
  const prefixes = [...installation.prefixes, dirname(dirname(process.execPath))];
  const others = [...installation.modules, process.execPath, "/etc/chromium.d"];
  return [
    ...systemMounts({ ...installation, prefixes }, others),
    ...mounts.flatMap((path) => ["--ro-bind", path, path]),
  ];
}

function bubblewrap(bwrap: string, site: Site, root: string, { first, overlay }: Launch): string[] {
  const bind = (name: string): string[] => ["--bind", join(root, name), join(INSIDE.root, name)];
  const options = [
    first ? ["--as-pid-1"] : [],
    [...SHOWN.filter((name) => name !== "tmp"), ...(overlay ? [overlay] : [])].flatMap(bind),
    shownPaths(site),
    ["--ro-bind", PYTHON, INSIDE.python, "--ro-bind", join(site.shared, "ca.pem"), INSIDE.certificate],
    ["hosts", "passwd"].flatMap((name) => ["--ro-bind", join(site.shared, name), `/etc/${name}`]),
  ];
  return bubblewrapCommand(bwrap, join(root, "tmp"), options.flat(), join(INSIDE.root, "work"));
}

function placesOf(site: Site, root: string): Places {
  if (site.bwrap) return INSIDE;
  return { root, tmp: join(root, "tmp"), python: PYTHON, certificate: join(site.shared, "ca.pem") };
}

function scriptOf({ bwrap }: Site, { serve, first, overlay }: Launch): string {
  return [
    bwrap && serve ? `env -i NODE_CHANNEL_FD=3 "$0" -e '${HAND_OVER}' || exit` : "",
    // The pipe closes however butfor ends.
    bwrap ? "" : "(read _ <&4; kill -9 0) &",
    overlay ? `cp -Rpf ../${overlay}/* .. || exit 126` : "",
    "unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; echo >&5",
    `exec "$@" 3>&- 5>&- ${first ? "" : "4>&-"}`,
  ].join("\n");
}

/** Starts a command in `root`. Its output goes to the files `stdout` and `stderr` there. */
export async function launch(site: Site, root: string, what: Launch): Promise<Launched> {
  const { bwrap } = site;
  const { serve } = what;
  const places = placesOf(site, root);
  // On the host, any local user could reach the port and spend the budget.
  const base = bwrap ? "" : `/${randomUUID()}`;
  const accept = (socket: Socket): void => serve?.(socket, base);
  let server = serve && !bwrap ? createServer(accept).listen(0, "127.0.0.1") : undefined;
  if (server) await once(server, "listening");
  const url = `http://127.0.0.1:${server ? (server.address() as AddressInfo).port : PORT}${base}`;
  const env = {
    ...baseEnvironment(site.installation, places, site.env),
    ...(serve && proxyEnvironment(url, places, site.loopback)),
    ...what.env,
    ...(!bwrap && { BUTFOR_RUN: root }),
  };
  const [file = "", ...args] = [
    ...(bwrap ? bubblewrap(bwrap, site, root, what) : []),
    ...["/bin/sh", "-c", scriptOf(site, what), process.execPath, ...what.command],
  ];
  const outputs = OUTPUTS.map((name) => openSync(join(root, name), "a"));
  const start = (): ReturnType<typeof spawn> => {
    try {
      const stdio = ["ignore" as const, ...outputs, "ipc" as const, "pipe" as const, "pipe" as const];
      return spawn(file, args, { cwd: join(root, "work"), env, detached: true, stdio });
    } catch (error) {
      server?.close();
      throw error;
    } finally {
      for (const output of outputs) closeSync(output);
    }
  };
  const child = start();
  const [control, ready] = child.stdio.slice(4) as [Duplex, Duplex];
  const started = ready.toArray().then((chunks) => chunks.length > 0);
  child.once("message", (_, handle) => {
    if (handle instanceof Server) server = handle.on("connection", accept);
  });
  control.on("error", () => {});

  let gone = false;
  const kill = (): unknown => gone || killGroup(child);

  async function end(): Promise<number> {
    const [code, signal] = (await once(child, "exit").finally(() => {
      kill();
      gone = true;
      server?.close();
      control.destroy();
    })) as [number | null, NodeJS.Signals | null];
    if (!bwrap) killStrays(`BUTFOR_RUN=${root}`);
    if (bwrap && !signal && !(await started))
      refuse(`bubblewrap does not work here: ${(await readTail(root, "stderr")).trim().slice(-300)}\n${HOST_ADVICE}`);
    return exitCodeOf(code, signal);
  }
  return { pid: child.pid ?? 0, control, ended: end(), kill };
}
