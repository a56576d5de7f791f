// Requests that wait for an answer, and the approvals that still stand.
import { post } from '../api.js';
import { fill, h, onChange, toast } from '../dom.js';
import { empty, facts, heading, moment, notice, place, rule, shortPath, tag } from '../parts.js';

// An agent chooses when requests come and go. So that it cannot slip one under
// a click meant for another, nothing can be approved just after it has moved.
const settleMilliseconds = 700;

const choices = { once: 'Approve once', task: 'For this task', always: 'Always in this repository' };

async function send(path, done) {
  const { problem } = await post(path);
  toast(problem ? [problem.error, problem.hint && `; ${problem.hint}`] : done);
}

const action = item => h('section',
  h('h2', tag(item.effect), h('code', item.action)),
  item.why && h('p.why', 'This ', item.why, '.'),
  facts([
    ['target', item.resolved_target && h('code', item.resolved_target)],
    ...(item.details ?? []).map(given => [given.label, h('pre', given.text)]),
    ['may reach', item.hosts && h('code', item.hosts.join(', '))],
    ['rule', rule(item.rule)],
  ]));

function card(request) {
  const path = `requests/${encodeURIComponent(request.id)}`;
  const reach = request.actions.map(item => item.reach && `${item.reach.kind} ${item.reach.name}`);
  return h('article.card.request', { tabindex: '0', 'data-item': true, 'aria-label': `Request ${request.id}` },
    h('header.muted',
      h('span', h('strong', shortPath(request.workspace)), ' · task ',
        h('a', { href: '#tasks?' + new URLSearchParams({ task: request.task_id }) }, request.task_id.slice(0, 8))),
      h('span', request.id, ' · ', moment(request.created), ' · expires ', moment(request.expires))),
    request.actions.map(action),
    h('footer',
      request.choices.map(scope => h(scope === 'once' ? 'button.approve.primary' : 'button.approve',
        { disabled: true, 'data-scope': scope, onclick: () => send(`${path}/approve/${scope}`, 'Approved') }, choices[scope])),
      h('button.deny', { onclick: () => send(`${path}/deny`, 'Denied') }, 'Deny'),
      request.choices.length > 1 && h('p.muted', 'A wider answer covers ', h('code', reach.join(', ')), '.')));
}

const standing = rules => rules?.length > 0 && [
  h('h2.section', 'Standing approvals'),
  h('ul.card.standing', rules.map(r => h('li',
    h('div', h('p', tag(r.reach.effect), ' ', h('code', `${r.reach.kind} ${r.reach.name}`)),
      h('p.muted', shortPath(r.repository), ' · ', r.scope === 'always' ? `always · ${place(r)}` : `task ${r.task_id.slice(0, 8)}`)),
    h('button.revoke', { 'data-key': r.id, onclick: () => send(`rules/${encodeURIComponent(r.id)}/revoke`, 'Revoked') }, 'Revoke')))),
];

function mount(root) {
  const [trouble, list, none, rules] = [h('div'), h('div'), h('div'), h('div')];
  fill(root, h('div.column',
    heading('Requests', 'While this page is open, an action that needs approval waits here for your answer.'),
    trouble, list, none, rules));
  const cards = new Map();
  const drawTrouble = onChange(problem => fill(trouble, notice(problem)));
  const drawRules = onChange(all => fill(rules, standing(all)));
  const drawNone = onChange(idle => fill(none, idle && empty('Nothing is waiting', 'New requests appear here as they are made.')));

  function settle(shown) {
    const enable = on => shown.element.querySelectorAll('.approve').forEach(button => { button.disabled = !on; });
    enable(false);
    clearTimeout(shown.timer);
    shown.timer = setTimeout(enable, settleMilliseconds, true);
  }

  function update(state) {
    const pending = state.pending ?? [];
    const tops = new Map([...cards].map(([id, { element }]) => [id, element.getBoundingClientRect().top]));
    drawTrouble(state.problem);
    for (const [id, { element }] of cards) {
      if (!pending.some(request => request.id === id)) {
        element.remove();
        cards.delete(id);
      }
    }
    for (const request of pending.filter(request => !cards.has(request.id))) {
      cards.set(request.id, { element: list.appendChild(card(request)) });
    }
    drawNone(pending.length === 0);
    drawRules(state.rules);
    for (const [id, shown] of cards) {
      if (shown.element.getBoundingClientRect().top !== tops.get(id)) settle(shown);
    }
  }

  const press = selector => event => event.repeat || document.activeElement.closest('.request')?.querySelector(selector).click();
  return { update, keys: { a: press('[data-scope=once]'), d: press('.deny') } };
}

export default {
  name: 'requests', title: 'Requests', mount,
  badge: state => state.pending?.length > 0 && [String(state.pending.length), 'warn'],
};
