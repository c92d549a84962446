import assert from "node:assert/strict";
import { test } from "node:test";

import { readPlayer, readRange, writePlayer, writeSpeed } from "../js/query/filters.js";
import { addPositionTerm, isHeaderTerm } from "../js/query/terms.js";

test("a filter is added without changing the meaning of the query", () => {
  const cases = {
    "": 'speed = "blitz"',
    "check or mate": '(check or mate) and speed = "blitz"',
    "check -- or mate": 'check -- or mate\n and speed = "blitz"',
    'event ~ "a and b; c"': 'event ~ "a and b; c" and speed = "blitz"',
    "let a = check or mate; a": 'let a = check or mate; a and speed = "blitz"',
    "1. e4 c5": 'line "1. e4 c5" and speed = "blitz"',
    "8/8/8/4k3/8/8/4P3/4K3 w": 'fen "8/8/8/4k3/8/8/4P3/4K3 w" and speed = "blitz"',
    'speed = "rapid" and check': 'speed = "blitz" and check',
    'not speed = "rapid"': 'not speed = "rapid" and speed = "blitz"',
  };
  for (const [query, expected] of Object.entries(cases)) assert.equal(writeSpeed(query, "blitz"), expected);
});

test("only a top-level term is read as a filter", () => {
  assert.equal(readPlayer('check or player ~ "A"').name, "");
  assert.equal(readPlayer('flipcolor(check and white ~ "A")').name, "");
  assert.deepEqual(readRange("year >= 1900 and year < 1950", "year"), { min: "1900", max: "1949" });
});

test("a name with quotes and backslashes is escaped", () => {
  const player = { name: 'A "B" \\ and C', color: "black" };
  assert.deepEqual(readPlayer(writePlayer("check", player)), player);
});

test("a position shares its moment only with headers", () => {
  assert.equal(addPositionTerm('year in 1..2 and eco = "B90"', "X"), 'year in 1..2 and eco = "B90" and X');
  assert.equal(addPositionTerm("white plays e4", "X"), "white plays e4 and ever(X)");
  assert.ok(isHeaderTerm('(white ~ "A" or not result in ("1-0", "0-1"))'));
  assert.ok(!isHeaderTerm("year > ply"));
});
