/** A seeded source of whole numbers below a bound. */
export function chance(seed: number) {
  let state = seed * 2654435761;
  return (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Each takes the text of some inner statements, and a small number. */
const shapes: ((inner: string, n: number) => string)[] = [
  (inner, n) => `for (var i${n} = 0; i${n} < 2; i${n}++) {\n${inner}\n}`,
  (inner, n) =>
    `if ((total + ${n}) % 2) {\n${inner}\n} else if (total % 3) total++;\nelse total += 2;`,
  (inner, n) =>
    `try {\n${inner}\nfail(${n});\n} catch (e) {\ntotal += e.message.length;\n} finally {\ntotal++;\n}`,
  (inner) =>
    `switch (total % 3) {\ncase 0:\ntotal += 3;\ncase 1:\n${inner}\nbreak;\ndefault:\ntotal--;\n}`,
  (inner, n) =>
    `outer${n}: for (const key in { a: 1, b: 2 }) {\nwhile (true) {\nif (key < "b") continue outer${n};\nbreak;\n}\n${inner}\n}`,
  (inner, n) =>
    `(function (own) {\nconst add = (more) => (own += more);\n${inner}\ntotal += add(1) + add(2);\n})(${n});`,
  (inner, n) => `with (box) {\nplain += ${n};\n${inner}\n}`,
  (inner, n) => `${inner}\ntotal += depth(${n % 3});`,
  (inner) => `${inner}\ntotal += box.doubled % 7;`,
  (inner, n) => `${inner}\ntotal += eval("depth(1) + ${n}");`,
  (inner, n) => `${inner}\nlist = [3, total % 5, ${n}].sort((a, b) => a - b);`,
  (inner) => `${inner}\ntotal += Math.floor(Math.random() * 100) + (Date.now() % 100);`,
  (inner) => `${inner}\nconsole.log(total, list.join());`,
];

/** A script that uses every shape once, nested at random. Its line 2 runs many times. */
export function randomProgram(seed: number) {
  const below = chance(seed);
  const left = [...shapes.entries()];
  const block = (levels: number): string => {
    const [[n, shape] = []] = levels > 0 ? left.splice(below(left.length), 1) : [];
    return shape ? shape(block(levels - 1), n) : "total = mix(total);";
  };
  const blocks: string[] = [];
  while (left.length > 0) blocks.push(block(1 + below(3)));
  return `function mix(n) {
return (n * 7 + 1) % 1000;
}
function depth(n) {
return n ? 1 + depth(n - 1) : 0;
}
function fail(n) {
throw new Error("number " + n);
}
var total = ${seed}, list = [];
var box = { plain: 1, get doubled() {
return 2 * this.plain;
} };
var form = Host.CreateConfigure("Setup");
form.AddItem("start", 0);
form.Configure();
total += form.GetValue("start");
${blocks.join("\n")}
setTimeout(async () => {
total += await mix(total);
console.log(total);
}, 2);
setImmediate(() => total = mix(total));`;
}
