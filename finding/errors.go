package finding

import (
	"errors"
	"fmt"
)

// ErrNotChecked matches every failure to get evidence: a service that is down, slow or talks
// nonsense, or a commit that is missing. Commands exit 3 on it.
var ErrNotChecked = errors.New("could not check")

// NotChecked marks err so that it matches [ErrNotChecked], keeping its text.
func NotChecked(err error) error { return notChecked{err} }

type notChecked struct{ error }

func (e notChecked) Unwrap() []error { return []error{e.error, ErrNotChecked} }

// An InputError is a fault in a file that stops it being read.
type InputError struct {
	Span  Span
	Cause string
	// Hint is the next step.
	Hint string
}

// BadInput returns an [InputError].
func BadInput(span Span, cause, hint string) error {
	return &InputError{Span: span, Cause: cause, Hint: hint}
}

func (e *InputError) Error() string {
	if e.Hint == "" {
		return fmt.Sprintf("%s: %s", e.Span, e.Cause)
	}
	return fmt.Sprintf("%s: %s\nhint: %s", e.Span, e.Cause, e.Hint)
}
