package redact

import "testing"

func TestTextMarksOnlyTheSecret(t *testing.T) {
	for text, want := range map[string]string{
		`PGPASSWORD=a#1&b psql`:                `PGPASSWORD=… psql`,
		`DB_PASS="two words" x`:                `DB_PASS="…" x`,
		`Server=h;Pwd=abc;Database=d`:          `Server=h;Pwd=…;Database=d`,
		`x --token abc --api-key abcdefgh -v`:  `x --token … --api-key … -v`,
		`https://h/?a=1&token=abc&b=2`:         `https://h/?a=1&token=…&b=2`,
		`-H 'Authorization: Bearer abcdefgh'`:  `-H 'Authorization: Bearer …'`,
		`TOKEN=a&&./run; TOKEN="a$(./run)"|sh`: `TOKEN=…&&./run; TOKEN="…(./run)"|sh`,
	} {
		if got := Text(text, "…"); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		`sort --key=2`, `x --token "$TOKEN" --password ${P}`, `TOKEN=$(gh auth token)`, `x --no-token --verbose`, `bypass=true`,
		`Bash(vault login --token *)`, `Bash(gh auth token:*)`, `AUTH=./start-it.sh`, `x --max-tokens=100`,
		`git+https://h/a@0123456789abcdef0123456789abcdef01234567`,
		`image@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef`,
	} {
		if got := Random(Text(text, "…"), "…"); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}
