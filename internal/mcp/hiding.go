package mcp

import (
	"io"
	"strings"
	"sync"
)

// HideIn returns a writer that hides the secrets on their way to w, or w itself if there are none.
// It holds back only what may be the start of one, until flush is called.
func (p Placeholders) HideIn(w io.Writer) (hiding io.Writer, flush func()) {
	h := &hidingWriter{out: w, hide: p.Hider()}
	for name, value := range p {
		if !IsFolder(name) && !strings.HasPrefix(name, standIn) {
			h.forms = append(h.forms, secretForms(value)...)
		}
	}
	if h.forms == nil {
		return w, func() {}
	}
	return h, h.flush
}

type hidingWriter struct {
	out   io.Writer
	hide  func(string) string
	forms []string

	mu   sync.Mutex
	held string
}

func (h *hidingWriter) Write(data []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.hide(h.held + string(data))
	safe := len(s)
	for _, form := range h.forms {
		for i := max(0, len(s)-len(form)); i < safe; i++ {
			if strings.HasPrefix(form, s[i:]) {
				safe = i
			}
		}
	}
	h.held = s[safe:]
	_, err := io.WriteString(h.out, s[:safe])
	return len(data), err
}

func (h *hidingWriter) flush() {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, _ = io.WriteString(h.out, h.held) // a log that is closed has nobody to tell
	h.held = ""
}
