package launch

import (
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// parseDotenv reads KEY=value lines as mcpm does: no escapes and no interpolation, so a secret that
// holds $ or \ arrives whole. A line that is anything else is skipped.
func parseDotenv(data []byte) map[string]string {
	values := map[string]string{}
	for line := range strings.FieldsFuncSeq(string(text.Decode(data)), func(r rune) bool { return r == '\n' || r == '\r' }) {
		name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if name = strings.TrimSpace(name); found && lock.IsVariableName(name) {
			values[name] = dotenvValue(value)
		}
	}
	return values
}

func dotenvValue(raw string) string {
	if value := strings.TrimSpace(raw); value != "" && (value[0] == '"' || value[0] == '\'') {
		for end := 1; end < len(value); end++ {
			if value[end] != value[0] {
				continue
			}
			if rest := strings.TrimLeft(value[end+1:], " \t"); rest == "" || rest[0] == '#' {
				return value[1:end]
			}
		}
	}
	for _, comment := range []string{" #", "\t#"} {
		raw, _, _ = strings.Cut(raw, comment)
	}
	return strings.TrimSpace(raw)
}

// steersProcess reports whether a variable can make a runtime load other code, or send traffic
// elsewhere. No pin covers the content of an envFile, so a branch could commit one that sets it.
func steersProcess(name string) bool {
	name = strings.ToUpper(name)
	return inherited(name) ||
		slices.Contains([]string{"NODE_OPTIONS", "NODE_PATH", "NODE_TLS_REJECT_UNAUTHORIZED", "BASH_ENV", "ZDOTDIR", "RUBYOPT", "RUBYLIB",
			"PERL5OPT", "PERL5LIB", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH", "GCONV_PATH", "BROWSER",
			"PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONUSERBASE", "PYTHONWARNINGS", "PYTHONPYCACHEPREFIX"}, name) ||
		hasPrefix(name, "LD_", "DYLD_", "OPENSSL_", "NPM_CONFIG_", "GIT_CONFIG", "GIT_SSH", "DOTNET_STARTUP")
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}
