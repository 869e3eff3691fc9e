package hooks

import "strings"

// The lines around mcpgate's part of a pre-commit hook.
const (
	gitBegin = "# >>> mcpgate: seal receipts and verify what is staged"
	gitEnd   = "# <<< mcpgate"
)

// GitKept is the name under which a pre-commit hook that cannot take mcpgate's lines is kept.
const GitKept = "pre-commit.before-mcpgate"

// GitScript is a pre-commit hook that does nothing, and GitWrapper one that runs [GitKept].
const (
	GitScript  = "#!/bin/sh\n"
	GitWrapper = GitScript + `kept="$(dirname "$0")/` + GitKept + `"` + "\n" + `if [ -x "$kept" ]; then exec "$kept" "$@"; fi` + "\n"
)

// WithGitHook returns the shell script with mcpgate's lines in it. They come first, since a script
// may end in exec or exit. fallback, if set, is a shell word for a folder to search after PATH:
// graphical git clients often have a short one.
func WithGitHook(script, fallback string) string {
	lines := []string{gitBegin, "("}
	if fallback != "" {
		lines = append(lines, `  PATH="$PATH":`+fallback)
	}
	lines = append(lines,
		"  if command -v mcpgate >/dev/null 2>&1; then exec mcpgate hooks pre-commit; fi",
		`  echo "mcpgate is not installed, so this commit is not checked and gains no receipts: see https://github.com/mcpgate/mcpgate" >&2`,
		") || exit", gitEnd, "")
	block := strings.Join(lines, "\n")
	if before, after, found := cutGitHook(script); found {
		return before + block + after
	}
	if !strings.HasPrefix(script, "#!") {
		return block + script
	}
	shebang, rest, _ := strings.Cut(script, "\n")
	return shebang + "\n" + block + rest
}

// WithoutGitHook undoes [WithGitHook].
func WithoutGitHook(script string) string {
	if before, after, found := cutGitHook(script); found {
		return before + after
	}
	return script
}

func cutGitHook(script string) (before, after string, found bool) {
	before, after, _ = strings.Cut(script, gitBegin)
	_, after, found = strings.Cut(after, gitEnd)
	_, after, _ = strings.Cut(after, "\n")
	return before, after, found
}
