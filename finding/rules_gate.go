package finding

import (
	"cmp"
	"errors"
	"strings"
)

// The rules under which reports show that the gate itself could not answer.
var (
	UnreadableInput = define(Rule{
		ID: "unreadable-input", Level: Error, Unwaivable: true,
		Summary: "A file that the gate must read is broken.",
		Risk:    "What cannot be read cannot be checked, and a client may read it differently. The exit code is 2.",
		Fix:     "mend the file",
	})
	CheckNotRun = define(Rule{
		ID: "not-checked", Level: Error, Unwaivable: true,
		Summary: "A check could not run.",
		Risk:    "A registry did not answer, or a commit is missing, so nothing is known either way. The exit code is 3.",
		Fix:     "run it again when the cause is gone",
	})
)

// Faults returns an error as findings: one for each error that it joins.
// Those that name no place are put on the given file.
func Faults(err error, file string) []Finding {
	if err == nil {
		return nil
	}
	// Other errors wrap several too, but only a join's text is that of its parts.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var all []Finding
		for _, err := range joined.Unwrap() {
			all = append(all, Faults(err, file)...)
		}
		return all
	}
	rule, span := UnreadableInput, Span{File: file}
	cause, hint, _ := strings.Cut(err.Error(), "\nhint: ")
	if bad, ok := errors.AsType[*InputError](err); ok {
		span, cause, hint = bad.Span, bad.Cause, bad.Hint
	} else if errors.Is(err, ErrNotChecked) {
		rule = CheckNotRun
	}
	return []Finding{rule.At(span, "%s", cause).About("", cause).Fixf("%s", cmp.Or(hint, rule.Fix))}
}
