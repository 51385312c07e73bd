"use strict";
// Tabs, folded tables and the section links. Without this script everything is simply shown.
document.documentElement.classList.add("js");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setCurrent(links, isCurrent) {
  for (const link of links) link.ariaCurrent = isCurrent(link) ? "true" : null;
}

const tabLinks = (tabs) => [...tabs.querySelectorAll(":scope > .tablist a")];

function showPanel(panel) {
  const tabs = panel.parentElement;
  for (const other of tabs.querySelectorAll(":scope > .panel")) {
    other.classList.toggle("current", other === panel);
  }
  setCurrent(tabLinks(tabs), (link) => link.hash === `#${panel.id}`);
}

/** Shows a tab's panel and, so that classifiers can be compared, the others' of the same name. */
function chooseTab(link) {
  const linked = link.closest(".tabs").matches("[data-linked]");
  const namesakes = linked ? document.querySelectorAll("[data-linked] > .tablist a") : [];
  for (const tab of [...namesakes, link]) {
    if (tab.textContent === link.textContent) showPanel(document.querySelector(tab.hash));
  }
}

/** Goes to the address's `#id`, opening the tabs around it and passing on any `?filter`. */
function followAddress() {
  const [id, filter] = location.hash.slice(1).split("?");
  const target = document.getElementById(id);
  if (!target) return;
  for (let panel = target.closest(".panel"); panel; panel = panel.parentElement.closest(".panel")) {
    showPanel(panel);
  }
  if (filter !== undefined) target.dispatchEvent(new CustomEvent("filter", { detail: filter }));
  target.scrollIntoView();
  target.tabIndex = -1;
  target.style.outline = "none";
  target.focus({ preventScroll: true });
}

function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches(".tablist a")) return chooseTab(link);
  const address = link.hash + (link.dataset.filter ? `?${link.dataset.filter}` : "");
  if (address === location.hash) followAddress();
  else location.hash = address;
}

function fold(table) {
  const rows = [...table.querySelector("tbody").rows];
  const button = element("button", { type: "button" });
  const show = (all) => {
    for (const row of rows.slice(Number(table.dataset.fold))) row.classList.toggle("folded", !all);
    button.textContent = all ? "Show fewer" : `Show all ${rows.length}`;
    button.ariaExpanded = String(all);
  };
  button.onclick = () => show(button.ariaExpanded === "false");
  show(false);
  table.querySelector(".scroll").after(button);
}

function markSection() {
  const links = [...document.querySelectorAll(".sections a")].filter((link) => link.offsetParent);
  const top = (link) => document.querySelector(link.hash).getBoundingClientRect().top;
  const reached = links.findLast((link) => top(link) < innerHeight / 3) ?? links[0];
  setCurrent(links, (link) => link === reached);
}

/** Parsing every figure at once would double the wait: those in closed tabs follow one by one. */
function loadFigures() {
  let delay = 1000;
  for (const image of document.images) {
    const load = () => (image.loading = "eager");
    if (image.offsetParent) load();
    else setTimeout(load, (delay += 15));
  }
}

addEventListener("DOMContentLoaded", () => {
  for (const tabs of document.querySelectorAll(".tabs")) {
    showPanel(tabs.querySelector(":scope > .panel"));
  }
  document.querySelectorAll("[data-fold]").forEach(fold);
  document.addEventListener("click", onClick);
  addEventListener("hashchange", followAddress);
  addEventListener("scroll", markSection, { passive: true });
  // After the other scripts' listeners, which may be waiting for a filter.
  setTimeout(followAddress);
  markSection();
  loadFigures();
});
