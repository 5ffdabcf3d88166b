// The addon by itself: on COM servers that come with Wine, and on our stand-in in another process.
import { describeWith } from "../rigs/needs.js";
import { windowsPath, wineStartMs } from "../rigs/wine.js";
import { classes, LabPc, labPcNeeds } from "./rigs/lab-pc.js";

describeWith(labPcNeeds, "the Windows addon", () => {
  let pc: LabPc;
  beforeAll(async () => void (pc = await LabPc.start()), wineStartMs);
  afterAll(() => pc.stop());
  beforeEach(() => pc.inside(({ Apartment, kept }) => void (kept.com = new Apartment())));
  afterEach(() => pc.inside(({ kept }) => kept.com.close()));

  describe("on Scripting.Dictionary", () => {
    const throughVariant = (value: unknown) =>
      pc.inside(async ({ kept }, value) => {
        const dictionary = await kept.com.create("Scripting.Dictionary");
        await dictionary.set("Item", "key", value);
        return dictionary.get("item", "key");
      }, value);

    test.each([
      ["nothing", undefined],
      ["null", null],
      ["a boolean", true],
      ["the least 32-bit integer", -(2 ** 31)],
      ["a larger integer", 2 ** 53 - 1],
      ["a fraction", 6.160667],
      ["NaN", NaN],
      ["a 64-bit integer", -(2n ** 63n)],
      ["empty text", ""],
      ["any Unicode, a zero and half a pair", "Осциллограф 示波器 🙂 \0 \ud800"],
      ["nested arrays", [1, ["two", [null, 3.5]], []]],
    ])("%s comes back as it went", async (_what, value) => {
      expect(await throughVariant(value)).toEqual(value);
    });

    test.each(["2024-02-29T13:14:15.678Z", "1850-06-01T06:00:00.000Z"])(
      "so does %s",
      async (date) => {
        expect((await throughVariant(new Date(date))).toISOString()).toBe(date);
      },
    );

    test("so does a blob with every byte", async () => {
      const bytes = Buffer.from(Array.from({ length: 100_001 }, (_, at) => at % 256));
      expect(bytes.equals(await throughVariant(bytes))).toBe(true);
    });

    test("a value can be given a type of its own", async () => {
      const values = await pc.inside(async ({ kept, typed }) => {
        const dictionary = await kept.com.create("Scripting.Dictionary");
        await dictionary.call("Add", 1, typed("string[]", [1, "b"]));
        await dictionary.call("Add", 2, typed("int16[]", ["7", -8]));
        await dictionary.call("Add", 3, typed("currency", 1.25));
        await dictionary.call("Add", 4, typed("error", 0x80020004));
        return dictionary.call("Items");
      });
      expect(values).toEqual([["1", "b"], [7, -8], 1.25, { vt: 10, value: 0x80020004 }]);
    });

    test("nested objects are gone once released", async () => {
      const seen = await pc.inside(async ({ kept: { com } }) => {
        const [outer, inner] = [
          await com.create("Scripting.Dictionary"),
          await com.create("Scripting.Dictionary"),
        ];
        await inner.call("Add", "volts", 12.6);
        await outer.call("Add", "inner", inner);
        const again = await outer.get("Item", "inner");
        const volts = await again.get("Item", "volts");
        const before = await com.objectCount();
        again.release();
        const error = await again.get("Count").catch((error) => error.message);
        return { volts, before, after: await com.objectCount(), error };
      });
      expect(seen).toEqual({
        volts: 12.6,
        before: 3,
        after: 2,
        error: expect.stringContaining("released"),
      });
    });

    test("what no VARIANT can hold is refused", async () => {
      const cyclic = [];
      cyclic.push(cyclic);
      await expect(throughVariant(cyclic)).rejects.toThrow(/call stack|nested/);
      await expect(throughVariant({ plain: 1 })).rejects.toThrow(/Only COM objects/);
      await expect(throughVariant(2n ** 64n)).rejects.toThrow(/64 signed bits/);
    });
  });

  test("FileSystemObject writes a file and walks a folder, whose files can be a table", async () => {
    const folder = windowsPath(pc.wine.folder.write("Папка/a.txt", "12345").replace("/a.txt", ""));
    const { rows } = await pc.inside(async ({ kept, readTable }, folder) => {
      const fs = await kept.com.create("Scripting.FileSystemObject");
      const stream = await fs.call("CreateTextFile", await fs.call("BuildPath", folder, "б.txt"));
      await stream.call("Write", "ok");
      await stream.call("Close");
      const files = await (await fs.call("GetFolder", folder)).get("Files");
      return readTable(
        files,
        { encoding: "objects", fields: { name: "Name", value: "Size" } },
        () => 0,
      );
    }, folder);
    expect(rows).toEqual([
      { name: "a.txt", value: 5 },
      { name: "б.txt", value: 2 },
    ]);
  });

  test("a page of a long collection is read, with the collection's true size", async () => {
    for (let n = 0; n < 1200; n++) pc.wine.folder.write(`many/${n}`, "");
    const folder = windowsPath(pc.wine.folder.at("many"));
    const table = await pc.inside(async ({ kept, readTable }, folder) => {
      const fs = await kept.com.create("Scripting.FileSystemObject");
      const files = await (await fs.call("GetFolder", folder)).get("Files");
      const format = { encoding: "objects", fields: { value: "Size" } };
      return readTable(files, format, () => 0, { start: 1100, count: 2 });
    }, folder);
    expect(table).toEqual({ rows: [{ value: 0 }, { value: 0 }], total: 1200 });
  });

  test("the browser control's events reach a sink, by the names in its type library", async () => {
    const heard = await pc.inside(async ({ kept }) => {
      const browser = await kept.com.create("Shell.Explorer.2");
      const [source] = (await browser.describe()).sources;
      const nameOf = (id) => source.members.find(({ dispid }) => dispid === id).name;
      const heard = [source.name];
      await browser.advise(source, (id, args) => heard.push([nameOf(id), ...args]));
      await browser.set("MenuBar", false);
      await browser.set("FullScreen", true);
      return heard;
    });
    expect(heard).toEqual(["DWebBrowserEvents2", ["OnMenuBar", false], ["OnFullScreen", true]]);
  });

  describe("on MSScriptControl", () => {
    beforeEach(() =>
      pc.inside(async ({ kept }) => {
        kept.script = await kept.com.create("MSScriptControl.ScriptControl");
        await kept.script.set("Language", "VBScript");
      }),
    );

    test("dates, bytes, arrays and references cross to and from VBScript", async () => {
      const seen = await pc.inside(async ({ kept: { script }, byReference }) => {
        await script.call(
          "AddCode",
          `Function Kinds(d, b) : Kinds = Year(d) & "-" & Month(d) & "-" & Day(d) & " " & Hour(d) & " " & VarType(b) : End Function
           Function Grid() : Dim g(1, 2) : g(0, 1) = "a" : g(1, 2) = 5 : Grid = g : End Function
           Sub Twice(ByRef n) : n = n * 2 : End Sub`,
        );
        const code = await script.get("CodeObject");
        return {
          kinds: await code.call("Kinds", new Date(2024, 1, 29, 13), Buffer.from([1])),
          grid: await code.call("Grid"),
          doubled: (await code.invoke("Twice", [byReference("variant", 21)])).outputs,
        };
      });
      const _ = undefined;
      expect(seen).toEqual({
        kinds: "2024-2-29 13 8209",
        grid: [
          [_, "a", _],
          [_, _, 5],
        ],
        doubled: [42],
      });
    });
  });

  test.each([
    [
      "No.Such.Class",
      "",
      /^No.Such.Class: That is neither a CLSID nor a registered ProgID.*0x800401F3/,
    ],
    ["{00000000-1111-2222-3333-444444444444}", "", /The class is not registered/],
    [
      "Scripting.Dictionary",
      "Nope",
      /^Nope: The object has no member of that name.*DISP_E_UNKNOWNNAME/,
    ],
    ["Scripting.Dictionary", "Add", /^Add: The member takes another number of arguments/],
  ])("a failure of %s %s is readable", async (name, member, message) => {
    const call = pc.inside(
      async ({ kept }, name, member) => (await kept.com.create(name)).call(member),
      name,
      member,
    );
    await expect(call).rejects.toThrow(message);
  });

  describe("on a server in another process", () => {
    beforeEach(async () => {
      await pc.startHost();
      await pc.inside(
        async ({ kept }, id) => void (kept.server = await kept.com.create(id)),
        classes.first,
      );
    });
    afterEach(() => pc.host.kill());

    test("EXCEPINFO becomes an error with its text, source and code", async () => {
      pc.host.members.Pause = () => Promise.reject(new Error("Нет сценария."));
      await expect(pc.inside(({ kept }) => kept.server.call("Pause"))).rejects.toMatchObject({
        message: "Pause: Нет сценария. (StandIn, 0x80004005)",
        raised: true,
      });
    });

    test("a call that a busy server refuses is repeated until it has run once", async () => {
      await pc.host.order("refuse", 3);
      await pc.inside(({ kept }) => kept.server.call(6));
      expect(await pc.host.order("refuse", 0)).toEqual([0]);
      expect(pc.host.calls).toEqual([["Pause"]]);
    });

    test("a hung server holds up only its own call, until it dies", async () => {
      await pc.host.order("hang");
      const count = await pc.inside(async ({ kept, Apartment }) => {
        kept.stuck = kept.server.call("Pause").catch((error) => error.serverIsGone);
        const other = new Apartment();
        return (await other.create("Scripting.Dictionary"))
          .get("Count")
          .finally(() => other.close());
      });
      expect(count).toBe(0);
      await pc.host.kill();
      expect(await pc.inside(({ kept }) => kept.stuck)).toBe(true);
    });

    test("closing an apartment rejects the call that it is stuck in", async () => {
      await pc.host.order("hang");
      const stuck = pc.inside(({ kept }) => {
        const call = kept.server.call("Pause");
        kept.com.close();
        return call;
      });
      await expect(stuck).rejects.toThrow(/closed/);
    });

    test("a server that hides its types is described from its program file", async () => {
      await pc.host.order("hideTypes", 1);
      const describe = (file: string) =>
        pc.inside(({ kept }, file) => kept.server.describe(file), file);
      expect(await describe("")).toEqual({ sources: [] });
      expect(await describe(pc.program)).toMatchObject({
        incoming: { name: "IFirstDebugger" },
        sources: [{ name: "IFirstEvents", isDispinterface: true }],
      });
    });

    test("10,000 events arrive in order without a leak", async () => {
      const pid = await pc.inside(async ({ kept }) => {
        Object.assign(kept, { heard: 0, misplaced: 0 });
        const [source] = (await kept.server.describe()).sources;
        await kept.server.advise(
          source,
          (_id, [, line]) => (kept.misplaced += line !== kept.heard++),
        );
        return process.pid;
      });
      let fired = 0;
      const [text, blob] = ["x".repeat(1000), Buffer.alloc(2000)];
      const flood = async (count: number) => {
        for (let left = count; left > 0; left -= 100) {
          await Promise.all(
            Array.from({ length: 100 }, () => pc.host.fire("Stopped", text, fired++, blob, "", "")),
          );
        }
        const state = await pc.inside(async ({ kept }) => {
          const objects = await kept.com.objectCount();
          globalThis.gc();
          return {
            objects,
            heard: kept.heard,
            misplaced: kept.misplaced,
            rss: process.memoryUsage.rss(),
          };
        });
        return { ...state, handles: (await pc.host.order("countHandles", pid))[0] };
      };
      const before = await flood(2000);
      const after = await flood(10_000);
      expect(after).toMatchObject({ heard: 12_000, misplaced: 0, objects: before.objects });
      expect(before.handles).toBeGreaterThan(0);
      // COM's pool of threads comes and goes. A leak would be thousands of handles, or 20 MB.
      expect(after.handles - before.handles).toBeLessThan(20);
      expect(after.rss - before.rss).toBeLessThan(10e6);
    }, 400_000);
  });
});
