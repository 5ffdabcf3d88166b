import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import type { Need } from "../rigs/needs.js";

const PYTHON = "/usr/bin/python3";

export const pyvisa: Need = {
  what: "pyvisa-py",
  present:
    spawnSync(PYTHON, ["-c", "import importlib.util as u; exit(not u.find_spec('pyvisa_py'))"])
      .status === 0,
  install: "apt install python3-pyvisa-py",
};

/** The command that reads a stopped Rigol's channel 2, and prints `ms`, `count` and the first `volts`. */
export const pyvisaRead = (resource: string, points: number) => [
  PYTHON,
  join(packageRoot, "test/instruments/read-with-pyvisa.py"),
  resource,
  String(points),
];
