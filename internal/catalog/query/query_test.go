package query

import (
	"strings"
	"testing"

	"linde.example/linde/internal/action"
)

// The labels are a model's.
var cases = map[string]map[action.Effect][]string{
	"sql": {
		action.Read: {
			"", "SELECT 1;", "select * from t where s like 'DROP TABLE%'", "select 1 -- drop table t", "/* delete from t */ select 1",
			"select deleted_at, truncate(price, 2), t.drop from t for update", "explain delete from t", `\d+ users`, ".schema",
			"show create table t", `select * from t\G`, "with a as (select 1) select * from a", "pragma table_info(t)",
			"select $$drop table t$$", "begin; select 1; commit", "select * from t where id = \x00", `select 'it''s; drop table t'`,
			`\x` + "\nselect 1", "(select 1) union (select 2)",
		},
		action.Write: {`\copy t to 'out.csv' csv`, ".output out.txt"},
		action.Remote: {
			"insert into log values ('drop table t')", "update t set a = 1 where id = 2", "alter table t alter a drop not null",
			"create table t (a int references u on delete cascade on update set null)", "grant delete, truncate on t to ana",
			"insert into t values (1) on conflict (a) do update set b = 2", "select pg_terminate_backend(1)", "select * into b from a",
			"create trigger x after delete on t begin delete from u", `\copy t from 'in.csv'`, "vacuum", "call cleanup()",
		},
		action.Opaque: {"\x00", "select 1; \x00", `\i other.sql`, ".read a.sql", `select 'x' \gexec`, "copy t to program 'x'"},
		action.Irreversible: {
			"drop table t", "DrOp/**/DATABASE d", "select 1;truncate t", "delete from t where id = 1", "update t set a = 1",
			"update t set a = (select b from u where c = 1)",
			"update t set a = 1 where 1=1", "alter table t drop column a", "with d as (delete from t returning *) select * from d",
			"explain analyze delete from t", "do $$ begin execute 'drop table t'; end $$", "/*!50000 drop table t */",
			`select 'a\''; drop table t`, "# it's\ndrop table t", "create or replace table t (a int)", "drop table \x00",
			"use d\ngo\ndrop table t", `\c shop \\ drop table t`, ".restore old.db",
		},
	},
	"redis": {
		action.Read:         {"GET flushall", "config get *", "keys *\ninfo"},
		action.Remote:       {"set a del", "config set a b", "newcommand"},
		action.Opaque:       {"\x00 a", "evalsha abc 0"},
		action.Irreversible: {"FLUSHALL async", "select 2\nflushdb", "del a", `eval "redis.call('del', KEYS[1])" 1 a`, `"flushdb"`},
	},
	"mongo": {
		action.Read:         {"db.a.find({op: 'drop()'}).sort({a: 1})", "show dbs", "db.runCommand({ping: 1})", "db.getCollectionNames()"},
		action.Remote:       {"db.a.insertOne({drop: 1})", "db.a.updateMany({a: 1}, {})"},
		action.Opaque:       {"\x00", "load('a.js')"},
		action.Irreversible: {"db.a.drop ()", "db.a['drop']()", "db.runCommand({ dropDatabase: 1 })", "db.a.deleteMany({})", "db.a.aggregate([{$out: 'b'}])"},
	},
}

func TestJudge(t *testing.T) {
	for language, byEffect := range cases {
		for want, texts := range byEffect {
			for _, text := range texts {
				if got, _ := Judge(language, text); got.Effect != want {
					t.Errorf("%s %q is %s, want %s", language, text, got.Effect, want)
				}
			}
		}
	}
}

// Whatever follows a destructive statement cannot make it milder.
func FuzzJudge(f *testing.F) {
	for _, byEffect := range cases {
		for _, texts := range byEffect {
			for _, text := range texts {
				f.Add(text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for language, first := range map[string]string{"sql": "drop table t;", "redis": "flushall\n", "mongo": "db.a.drop();"} {
			if got, _ := Judge(language, first+text); got.Effect != action.Irreversible {
				t.Errorf("%s %q is %s", language, first+text, got.Effect)
			}
		}
	})
}

func BenchmarkMegabyteOfSQL(b *testing.B) {
	text := strings.Repeat("insert into t values (1, 'a -- b');\n", 1<<20/36)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Judge("sql", text)
	}
}
