package relay

import (
	"strconv"
	"strings"
	"testing"
)

func TestLimitOfUnansweredRequests(t *testing.T) {
	var p pending
	for i := range 65_536 {
		id := []byte(strconv.Itoa(i))
		if err := p.admit(id); err != nil || !p.add(id, request{}) {
			t.Fatalf("request %d: %v", i, err)
		}
	}
	next := []byte("65536")
	if err := p.admit(next); err == nil || !strings.Contains(err.Error(), "limit of 65536 unanswered requests") {
		t.Errorf("past the limit: %v", err)
	}
	p.take([]byte("0"))
	if err := p.admit(next); err != nil {
		t.Errorf("after an answer: %v", err)
	}
}
