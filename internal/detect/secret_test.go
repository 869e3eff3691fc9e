package detect

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// fake builds a token's body at run time, so that no scanner takes this file for a leak.
func fake(n int) string { return strings.Repeat("q7Rw2Zk9Lm4X", n/12+1)[:n] }

func TestSecrets(t *testing.T) {
	phrase := strings.Join([]string{"this", "is", "not", "a", "real", "token"}, "-")
	key := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + fake(64) + "\n"
	for _, c := range []struct{ name, before, secret, after string }{
		{"", "", "ghp_" + fake(36), ""},
		{"NOTE", "use ", "AKIA" + strings.ToUpper(fake(16)), " there"},
		{"", "", key, "-----END RSA PRIVATE KEY-----"},
		{"Authorization", "Bearer ", "abc123", ""},
		{"--header", "Authorization: Bearer ", phrase, ""},
		{"--header", "X-Api-Key:", "abc123", ""},
		{"X-Api-Key", "", phrase, ""},
		{"", "", phrase, ""},
		{"--anything", "", phrase, ""},
		{"", "", fake(40), ""},
		{"", "postgresql://app:", "p@ss1", "@db.example.com:5432/shop"},
		{"", "postgresql://${env:USER}:", "hunter2", "@db.example.com"},
		{"url", "https://example.com/mcp?a=1&key=", phrase, "&b=2"},
		{"--env", "API_KEY=", phrase, ""},
		{"", "--access-token=", "abc123", ""},
		{"-c", "run --password ", "hunter", " --fast"},
		{"--token", "", "abcdef", ""},
		{"PGPASSWORD", "", "two words", ""},
		{"clientSecret", "", "abcdef", ""},
		{"HEADERS", `{"Authorization": "Bearer `, "abc123", `"}`},
		{"DSN", "Server=db;Password=", "hunter2", ";Pooling=true"},
	} {
		value := c.before + c.secret + c.after
		if got := Secrets(c.name, value); len(got) != 1 || value[got[0].Start:got[0].End] != c.secret {
			t.Errorf("Secrets(%q, %q) = %v, want %q", c.name, value, got, c.secret)
		}
	}
}

func TestNotSecrets(t *testing.T) {
	for _, value := range []string{
		"", "${X}", "$TOKEN", "{env:X}", "${input:api-key}", "${env:API_KEY}", "${API_KEY:-}", "%TOKEN%", "mcpm:keychain:files/API_KEY",
		"Bearer ${TOKEN}", "Bearer $TOKEN", "Bearer <token>", "<token>", "YOUR_KEY_HERE", "your-api-key", "xxx", "changeme", "sk-...",
		"ghp_" + strings.Repeat("x", 36), "/etc/keys/a", "~/.key", `C:\keys\a`, "key.json", "true", "12345", "--verbose", "API_KEY",
		"postgres://app:${PASSWORD}@db/x", "postgres://${env:USER}:${env:PASSWORD}@db/x", "https://example.com/?key=${KEY}",
	} {
		for _, name := range []string{"", "API_KEY"} {
			if got := Secrets(name, value); got != nil {
				t.Errorf("Secrets(%q, %q) = %v", name, value, got)
			}
		}
	}
	for _, c := range [][2]string{
		{"TOKEN_URL", "example.com/token"}, {"MAX_TOKENS", "many"}, {"KEY_FILE", "mine"}, {"PROJECT_KEY", "SHOP"}, {"--auth", "oauth"},
		{"", "@example/mcp-server-get-a-token"}, {"", "personal-access-token"}, {"", "API_KEY=$API_KEY"}, {"--no-token", "serve"},
		{"", "example/a@sha256:" + strings.Repeat("ab12", 16)}, {"", "ssh://git@example.com/a"}, {"", "sk-learn-is-a-library-for-models"},
	} {
		if got := Secrets(c[0], c[1]); got != nil {
			t.Errorf("Secrets(%q, %q) = %v", c[0], c[1], got)
		}
	}
}

func TestRedact(t *testing.T) {
	for _, line := range []string{
		`  "API_KEY": "@",`, `api_key = '@'`, `TOKEN: @`, `"args": ["--token", "@", "-v"]`, `GET https://a.example/?token=@ failed`,
		`"{\"password\": \"@\"}"`, `bad token: expired`, `"TOKEN": "${TOKEN}"`, `API_TOKEN: {required: true, secret: true}`,
	} {
		if got, want := Redact(strings.ReplaceAll(line, "@", "hunter2")), strings.ReplaceAll(line, "@", "[redacted]"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSecretsAreOrderedRanges(t *testing.T) {
	parts := rapid.SampledFrom([]string{"token", "--key", "=", ":", " ", `"`, `\`, "a://", "@", "?", "Bearer ", "{", "}", "x1", "sk-", fake(30), "é", ","})
	rapid.Check(t, func(t *rapid.T) {
		value, last := strings.Join(rapid.SliceOf(parts).Draw(t, "value"), ""), 0
		for _, s := range Secrets(parts.Draw(t, "name"), value) {
			if s.Start < last || s.End <= s.Start || s.End > len(value) {
				t.Fatalf("%v in %q", s, value)
			}
			last = s.End
		}
	})
}
