// Whether the record verifies.
import { post } from '../api.js';
import { fill, h, onChange } from '../dom.js';
import { count, heading, moment, notice, shortPath } from '../parts.js';

function outcome(v) {
  if (!v.checked) return { badge: 'checking', tone: 'plain', title: 'Checking the record…' };
  if (v.problem) return { badge: 'unknown', tone: 'bad', title: 'The record cannot be checked' };
  if (v.damage.total) {
    return {
      badge: 'damaged', tone: 'bad', title: `The record is damaged in ${count(v.damage.total, 'place')}`,
      text: ['Keep ', h('code', shortPath(v.path)), ' as evidence; move it aside to start a new record.'],
    };
  }
  if (!v.tasks) return { tone: 'plain', title: 'Nothing is on record yet', text: 'Every action of a task leaves a receipt.' };
  return {
    badge: 'intact', tone: 'good', title: 'The record is intact',
    text: `${count(v.lines, 'line')} in ${count(v.tasks, 'task')}, as linde wrote them.`,
  };
}

const findings = (title, text, { first, total }) => total > 0 && [
  h('h2.section', title), text && h('p.muted.lead', text),
  h('ul.card', first.map(line => h('li', { tabindex: '-1', 'data-item': true }, h('code', line))),
    total > first.length && h('li.muted', `and ${total - first.length} more`)),
];

function mount(root) {
  const draw = onChange(v => {
    const { tone, title, text } = outcome(v);
    fill(root, h('div.column',
      heading('Record', 'Each receipt is checked against its seal and the signed checkpoint, as by ', h('code', 'linde verify'), '.'),
      h(`div.notice.spread.${tone}`,
        h('div', h('h2', title), h('p', text), v.checked && h('p.muted', 'Checked at ', moment(v.checked))),
        h('button.check', { 'data-key': 'check', onclick: () => post('integrity') }, v.checking ? 'Checking…' : 'Check again')),
      notice(v.problem),
      findings('Damage', '', v.damage),
      findings('Not sealed yet', 'This is not damage. A task is sealed when it ends, or by a later command.', v.tails)));
  });
  return { update: state => draw(state.integrity) };
}

function badge(state) {
  const { badge, tone } = outcome(state.integrity);
  return badge && [badge, tone];
}

export default { name: 'record', title: 'Record', mount, badge };
