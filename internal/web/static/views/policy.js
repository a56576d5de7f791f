// Each rule as it was requested, beside what came of it: now, or for one task.
import { newest } from '../api.js';
import { fill, h, onChange } from '../dom.js';
import { count, facts, heading, notice, place, shortPath, tag } from '../parts.js';

const columns = ['Key', 'Requested', 'Effective', 'From'];

const cells = r => [
  h('code', r.key),
  h('code', r.requested),
  [r.narrowed && [tag('narrowed', 'warn'), ' '], h('code', r.effective), r.reason && h('p.muted', r.reason)],
  h('span.muted', place(r)),
];

const table = rules => h('div.card', h('table',
  h('thead', h('tr', columns.map(name => h('th', { scope: 'col' }, name)))),
  h('tbody', rules.map(r => h('tr', { tabindex: '-1', 'data-item': true },
    cells(r).map((cell, i) => h('td', { 'data-label': columns[i] }, cell)))))));

function report({ workspace, sources, rules, no_repo_policy: skipped }) {
  const narrowed = (rules ?? []).filter(r => r.narrowed);
  const others = (rules ?? []).filter(r => !r.narrowed);
  return [
    h('div.card.padded', facts([
      ['workspace', workspace ? h('code', shortPath(workspace)) : 'None. Start linde ui in a repository to include its policy.'],
      ...(sources ?? []).map(source => [source.layer, h('code', shortPath(source.file))]),
      ['repository', skipped && 'Skipped with --no-repo-policy'],
      ['files', !sources?.length && ['None, so the defaults apply. ', h('code', 'linde policy init'), ' writes one to start from.']],
    ])),
    narrowed.length > 0 && [h('h2.section', count(narrowed.length, 'rule'), narrowed.length === 1 ? ' was' : ' were', ' narrowed'), table(narrowed)],
    h('h2.section', 'In force'), table(others),
  ];
}

function mount(root) {
  const ask = newest();
  const load = onChange(async ({ task }) => {
    const answer = await ask(task ? `tasks/${encodeURIComponent(task)}/policy` : 'policy');
    if (!answer) return;
    fill(root, h('div.column.wide',
      task
        ? heading('Policy', 'As it was for task ', h('a', { href: '#tasks?' + new URLSearchParams({ task }) }, task), '. ', h('a', { href: '#policy' }, 'See the current one'), '.')
        : heading('Policy', 'What a task would get if it started now. The strictest layer wins, and a repository can only narrow.'),
      notice(answer.problem), answer.value && report(answer.value)));
  });
  return { update: (state, params) => load({ task: params.get('task'), rules: state.rules, loading: state.record.loading }) };
}

export default { name: 'policy', title: 'Policy', mount };
