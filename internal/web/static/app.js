// The frame: views, the address, the live state and the keys.
//
// A view is {name, title, badge(state), mount(main)}. mount returns
// {update(state, params), keys}; update is called for each new state or address.
import { follow, takeToken } from './api.js';
import { fill, h, onChange } from './dom.js';
import { count, empty, setHome, tag } from './parts.js';
import gate from './views/gate.js';
import integrity from './views/integrity.js';
import policy from './views/policy.js';
import requests from './views/requests.js';
import stage from './views/stage.js';
import tasks from './views/tasks.js';

const views = [requests, tasks, policy, integrity, stage, gate];

const $ = selector => document.querySelector(selector);
const main = $('main');
let state, view, mounted;

// A click is lost if its target is drawn anew before the button comes up, so news waits for it.
const clickMilliseconds = 300;
let quietUntil = 0;

const drawNav = onChange(links => fill($('nav'), links.map(({ name, title, badge, current }) =>
  h('a', { href: '#' + name, 'data-key': name, 'aria-current': current && 'page' }, title, badge && tag(...badge)))));

const drawBanner = onChange(waiting => fill($('#banner'), waiting > 0 &&
  h('a.warn', { href: '#requests' }, count(waiting, 'request'), waiting === 1 ? ' waits' : ' wait', ' for your answer →')));

const drawConnection = onChange(live => fill($('#connection'), live ? tag('live', 'good') : tag('not connected', 'bad')));

function draw() {
  if (!state) return;
  const [name, query] = location.hash.slice(1).split('?');
  const wanted = views.find(v => v.name === name) ?? views[0];
  if (wanted !== view) {
    view = wanted;
    const root = h('div.view-' + view.name);
    fill(main, root);
    mounted = view.mount(root);
  }
  const waiting = state.pending?.length ?? 0;
  document.title = `${waiting ? `(${waiting}) ` : ''}${view.title} · linde`;
  drawNav(views.map(v => ({ name: v.name, title: v.title, badge: v.badge?.(state), current: v === view })));
  drawBanner(view === requests ? 0 : waiting);
  mounted.update(state, new URLSearchParams(query));
}

function onState(next) {
  state = next;
  setHome(state.home);
  drawConnection(true);
  const wait = quietUntil - performance.now();
  if (wait > 0) setTimeout(draw, wait); else draw();
}

// Without the server, nothing on the page is known to be true any longer.
function onLost({ refused }) {
  state = view = mounted = undefined;
  document.title = 'linde';
  drawConnection(false);
  drawNav([]);
  drawBanner(0);
  fill(main, refused
    ? empty('This page needs its token', 'Open the whole address that ', h('code', 'linde ui'), ' printed. It is new each time.')
    : empty('linde ui has stopped', 'Start it again with ', h('code', 'linde ui'), ', and open the address that it prints.'));
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  localStorage.setItem('theme', root.dataset.theme = dark ? 'light' : 'dark');
}

// step moves the focus among the items of the list that has it.
function step(by) {
  const list = document.activeElement.closest('[data-list]') ?? main;
  const items = [...list.querySelectorAll('[data-item]')].filter(item => item.checkVisibility());
  const at = items.findIndex(item => item.contains(document.activeElement));
  items[at < 0 ? 0 : at + by]?.focus();
}

function search() {
  if (view !== tasks) {
    history.pushState(null, '', '#' + tasks.name);
    draw();
  }
  $('input[type=search]')?.select();
}

const keys = {
  j: () => step(1), k: () => step(-1), t: switchTheme, '/': search, '?': () => $('dialog').showModal(),
  ...Object.fromEntries(views.map((v, i) => [i + 1, () => { location.hash = v.name; }])),
};

addEventListener('keydown', event => {
  if (event.ctrlKey || event.metaKey || event.altKey || $('dialog').open) return;
  if (event.target.matches('input, select')) {
    if (event.key === 'Escape' || event.key === 'Enter' && event.target.matches('input')) {
      event.preventDefault();
      main.focus();
    }
    return;
  }
  const act = mounted?.keys?.[event.key] ?? keys[event.key];
  if (act) {
    event.preventDefault();
    act(event);
  }
});

addEventListener('pointerdown', () => { quietUntil = performance.now() + clickMilliseconds; });
addEventListener('hashchange', () => takeToken() ? location.reload() : draw());
$('#theme').addEventListener('click', switchTheme);
$('#help').addEventListener('click', keys['?']);
document.documentElement.dataset.theme = localStorage.getItem('theme') ?? '';
takeToken();
follow(onState, onLost);
