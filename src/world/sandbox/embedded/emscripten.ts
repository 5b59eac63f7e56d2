// The parts of Emscripten's runtime that we use. It ships no types.

export interface FileNode {
  mode: number;
  /** A folder's children by name, or a file's bytes, of which `usedBytes` count. */
  contents: Record<string, FileNode> | Uint8Array | null;
  usedBytes?: number;
  link?: string;
}

interface FileStream {
  node: FileNode;
  position: number;
  flags: number;
  stream_ops: object;
}

export interface FileSystem {
  root: FileNode;
  streams: (FileStream | null)[];
  ErrnoError: new (errno: number) => object;
  isDir(mode: number): boolean;
  isFile(mode: number): boolean;
  mkdirTree(path: string): void;
  chdir(path: string): void;
  symlink(target: string, path: string): void;
  writeFile(path: string, content: Uint8Array): void;
  createNode(parent: FileNode, name: string, mode: number, device: number): FileNode;
  write(stream: FileStream, from: Int8Array, offset: number, length: number, position?: number, own?: boolean): number;
  doTruncate(stream: FileStream | null, node: FileNode, length: number): void;
}

interface Runtime {
  FS: FileSystem;
  ENV: Record<string, string | undefined>;
  callMain(args: string[]): number;
}

export interface Exports {
  memory: { buffer: ArrayBuffer };
  malloc(bytes: number): number;
  _emscripten_stack_restore(top: number): void;
}

/** The system calls that the interpreter can make. */
export type Imports = Record<string, unknown>;

export type CreateRuntime = (options: {
  thisProgram: string;
  noInitialRun: true;
  preRun: ((runtime: Runtime) => void)[];
  instantiateWasm(imports: { env: Imports }, receive: (instance: object) => void): void;
  stdin(): number | null;
  stdout(byte: number): void;
  stderr(byte: number): void;
  print(line: string): void;
  printErr(line: string): void;
}) => Promise<Runtime>;

/** Node has this global, but only the browser's type library declares it. */
export const wasm = (
  globalThis as unknown as {
    WebAssembly: {
      compile(bytes: Uint8Array): Promise<object>;
      Instance: new (module: object, imports: object) => { exports: Exports };
      RuntimeError: new () => Error;
    };
  }
).WebAssembly;

export const ERRNO = { networkUnreachable: 40, noSpace: 51 };
