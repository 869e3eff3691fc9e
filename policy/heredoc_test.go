package policy

import (
	"strings"
	"testing"
)

func TestALongHereDocumentIsDecidedByWhatItDoes(t *testing.T) {
	p := template(t, "starter", nil)
	body := strings.Repeat("1, 2, (a b); c\n", 80_000)
	for line, want := range map[string]Effect{
		"cat > rows.csv <<'EOF'\nBODY$(a)\nEOF":                   Allow,
		"cat <<-END > rows.csv\nBODY$HOME\n\tEND\nwc -l rows.csv": Allow,
		"cat > a <<\"A\"\nBODYA\ncat > b <<\\B\nBODYB\n":          Allow,
		"cat > protect.cedar <<'EOF'\nBODYEOF":                    Deny,
		"cat > rows.csv <<'EOF'\nBODYEOF\ngit push --force":       Deny,
		"cat > rows.csv <<EOF\nBODY$(git push --force)\nEOF":      Deny,
		// These are too many commands to judge, and not text.
		"sh <<'EOF'\nBODYEOF":     Deny,
		"echo # <<'EOF'\nBODYEOF": Deny,
	} {
		if d := p.Decide(callOf(strings.ReplaceAll(line, "BODY", body))); d.Effect != want {
			t.Errorf("%q: want %s, got %s: %s", line, want, d.Effect, d.Reason)
		}
	}
}
