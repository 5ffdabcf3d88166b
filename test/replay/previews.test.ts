import { shownMember } from "../../services/broker/replay/previews.js";

test.each([
  ["[1, 3, 4, 2]", "list", 1, "3"],
  ["(1.5, -2e-07)", "tuple", 1, "-2e-07"],
  ['["a, b", "c]", 7]', "array", 2, "7"],
  ["[[1, 2], [3, 4]]", "list", 1, "[3, 4]"],
  ["Array(500) [1, 2, …]", "array", 1, "2"],
  ["Array(500) [1, 2, …]", "array", "length", "500"],
  ["[1, 2]", "array", "length", "2"],
  ["State {gain: 10, n: 0}", "object", "gain", "10"],
  ["{1: 'number', '1': 'text'}", "dict", 1, "'number'"],
  ["{1: 'number', '1': 'text'}", "dict", "1", "'text'"],
])("%s (%s) shows its member %p", (result, type, key, shown) => {
  expect(shownMember({ result, type }, key)?.result).toBe(shown);
});

test.each([
  ["[1, 2, ..., 98, 99]", "list", 3],
  ["[1, 2, 34…", "list", 2],
  ["[1, 2, …]", "array", "length"],
  ["[1, 2]", "list", "length"],
  ["[1, 2]", "string", 0],
  ["[Smith, John, 5]", "list", 2],
  ['["the start of a long te…", 1]', "array", 0],
  ["[1, 'it, 2, 3", "list", 2],
  ["{1, 2}", "set", 1],
  ["{a: {gain: 1}}", "object", "gain"],
  ["array([1, 2])", "ndarray", 0],
])("%s (%s) leaves its member %p unknown", (result, type, key) => {
  expect(shownMember({ result, type }, key)).toBeUndefined();
});
