import { execFileSync } from "node:child_process";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { cleanEnv, cliPath, Process } from "../rigs/cli.js";
import { describeWith, program } from "../rigs/needs.js";
import { namespaces } from "../rigs/network.js";
import { TempFolder } from "../rigs/temp.js";

const READ_ONLY = "mount --bind home home; mount -o remount,ro,bind home";
const UP = "up --port 0";

describeWith(
  [...namespaces, program("setpriv", "apt install util-linux")],
  "a path that cannot be used",
  () => {
    let temp: TempFolder;
    beforeEach(() => {
      temp = new TempFolder();
      const archive = `${packageRoot}/test/fixtures/earlier-servers/nats-2.10.tar.gz`;
      execFileSync("tar", ["-xzf", archive, "-C", temp.path]);
    });
    afterEach(() => temp.remove());

    test.each([
      [UP, READ_ONLY, /EROFS/],
      ["restore backup", READ_ONLY, /EROFS/],
      ["init", READ_ONLY, /Cannot write in the folder/],
      ["backup out", READ_ONLY, /EROFS/],
      ["launch-config home", READ_ONLY, /\.vscode/],
      [UP, "chmod 0 home", /EACCES/],
      ["down", "chmod 0 home", /EACCES/],
      ["logout", "chmod 0 home", /EACCES/],
      [UP, "chmod 0 home/keys", /EACCES.*keys/],
      [UP, "chmod 500 home/audit", /EACCES.*audit/],
      [UP, "chmod 0 home/store/jetstream/*/streams/LOG/msgs/1.blk", /EACCES.*1\.blk/],
      [UP, "rm -r home; touch home", /EEXIST/],
      [UP, "mkdir home/discovery.json", /EISDIR.*discovery\.json/],
      [UP, "mkdir home/stack-nats.conf", /EISDIR.*stack-nats\.conf/],
    ])("stops `%s` after `%s`, with a code and a remedy", async (command, spoil, why) => {
      // Without these capabilities, root is held to a file's mode like anyone else.
      const script = `${spoil}; exec setpriv --bounding-set -dac_override,-dac_read_search "$@"`;
      const args = ["--mount", "sh", "-ec", script, "sh", process.execPath, cliPath];
      const options = { cwd: temp.path, env: cleanEnv({ SCOPEBUS_HOME: temp.at("home") }) };
      const { code, stderr } = await new Process(
        "unshare",
        [...args, ...command.split(" ")],
        options,
      ).finish();
      expect([code, stderr]).toEqual([
        1,
        expect.stringMatching(/^scopebus: .*\[SETUP_FAILED]\n.+\n$/),
      ]);
      expect(stderr).toMatch(why);
    });
  },
);
