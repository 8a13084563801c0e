// SPDX-License-Identifier: GPL-2.0
/* exported user, report */
/* What a user does to a page, by its events and elements alone. */
"use strict";

const problems = [];
window.addEventListener("error", (event) => problems.push(event.message));
document.addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));

const user = {
  part: (id) => document.getElementById(id),
  text: (id) => user.part(id).innerText,
  lines: (id) => user.text(id).split(/\n+/),
  table: (id) => [...user.part(id).querySelectorAll("tbody tr")].map(
    (row) => [...row.cells].map((cell) => cell.textContent).filter(Boolean)),

  /** The tooltip of a chart, at shares of its width and height. */
  point(plot, across, up) {
    const area = plot.getBoundingClientRect();
    plot.dispatchEvent(new MouseEvent("mousemove",
      {clientX: area.left + across * area.width, clientY: area.bottom - up * area.height}));
    return [...user.part("tooltip").children].map((line) => line.innerText.replace("\n", " "))
      .filter(Boolean);
  },

  /** `across` runs from 0 to 1, and row 0 is the lowest on the screen. */
  place(across, row) {
    const area = user.part("canvas").getBoundingClientRect();
    return {clientX: area.left + across * area.width, clientY: area.bottom - 17 - 18 * row};
  },
  hover(across, row) {
    user.part("canvas").dispatchEvent(new MouseEvent("mousemove", user.place(across, row)));
    return user.part("tooltip").hidden ? null : user.text("tooltip").split(/\n+/);
  },
  click(across, row) {
    user.part("canvas").dispatchEvent(new MouseEvent("click", user.place(across, row)));
  },
  colour(across, row) {
    const canvas = user.part("canvas");
    const pixel = canvas.getContext("2d").getImageData(
      across * canvas.width, canvas.height - 24 - 18 * row, 1, 1);
    return [...pixel.data];
  },
  search(text) {
    user.part("search").value = text;
    user.part("search").dispatchEvent(new Event("input"));
    return user.text("matched");
  },
  press(key) {
    document.dispatchEvent(new KeyboardEvent("keydown", {key}));
  },
  hottest: () => [...user.part("hottest").rows].map(
    (row) => [...row.cells].map((cell) => cell.textContent)),
};

function report(seen) {
  document.documentElement.textContent = encodeURIComponent(JSON.stringify({seen, problems}));
}
