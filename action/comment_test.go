package action

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// fakeGitHub has the comments of pull request 7. The token "job" is a workflow's, "person" a user's and "fork" read-only.
func fakeGitHub(t *testing.T, comments *[]comment) string {
	authors := map[string]account{"Bearer job": {"github-actions[bot]", "Bot"}, "Bearer person": {"person", "User"}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, r *http.Request) {
		if author := authors[r.Header.Get("Authorization")]; author.Type == "User" {
			_ = json.MarshalWrite(w, author)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	mux.HandleFunc("GET /repos/o/r/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.MarshalWrite(w, (*comments)[min((page-1)*perPage, len(*comments)):min(page*perPage, len(*comments))])
	})
	write := func(w http.ResponseWriter, r *http.Request) {
		author, mayWrite := authors[r.Header.Get("Authorization")]
		if !mayWrite {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		id, _ := strconv.Atoi(r.PathValue("id"))
		if id == 0 {
			id = len(*comments) + 1
			*comments = append(*comments, comment{ID: int64(id), User: author})
		}
		_ = json.UnmarshalRead(r.Body, &(*comments)[id-1])
	}
	mux.HandleFunc("POST /repos/o/r/issues/7/comments", write)
	mux.HandleFunc("PATCH /repos/o/r/issues/comments/{id}", write)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestComment(t *testing.T) {
	u, temp := testkit.NewUser(t, "git"), t.TempDir()
	setScore := func(score string) {
		u.Write("mcpm.yaml", "version: \"1\"\nservers: {}\npolicy: {minTrustScore: "+score+"}\n")
	}
	setScore("60")
	u.Run("git", "add", "--all")
	u.Run("git", "commit", "--quiet", "--message=base")
	head := strings.TrimSpace(u.Run("git", "rev-parse", "HEAD"))
	event, summary := filepath.Join(temp, "event"), filepath.Join(temp, "summary")
	testkit.Write(t, event, fmt.Sprintf(`{"pull_request": {"number": 7, "base": {"sha": %q}, "head": {"sha": %[1]q}}}`, head))
	comments := make([]comment, perPage+20)
	for name, value := range map[string]string{
		"HOME": u.Home, "RUNNER_TEMP": temp, "GITHUB_OUTPUT": filepath.Join(temp, "output"), "GITHUB_STEP_SUMMARY": summary,
		"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": event, "GITHUB_REPOSITORY": "o/r", "GITHUB_API_URL": fakeGitHub(t, &comments),
	} {
		t.Setenv(name, value)
	}
	run := func(token, score string, added int, last string) string {
		t.Helper()
		t.Setenv(TokenVariable, token)
		setScore(score)
		var log strings.Builder
		before := len(comments)
		if code, err := Run(t.Context(), Options{Dir: u.Dir, Offline: true}, &log); code != 0 || err != nil {
			t.Fatalf("exit code %d, %v\n%s", code, err, &log)
		}
		if body := comments[len(comments)-1].Body; len(comments) != before+added || !strings.Contains(body, last) {
			t.Fatalf("%d comments were added, and the last is:\n%s\n%s", len(comments)-before, body, &log)
		}
		return log.String()
	}

	run("", "61", 0, "")
	if !strings.Contains(string(testkit.Read(t, summary)), "60 → 61") {
		t.Error("the summary lacks the change")
	}
	if log := run("fork", "61", 0, ""); !strings.Contains(log, "No comment was written") {
		t.Error(log)
	}
	run("job", "60", 0, "")
	run("job", "61", 1, "60 → 61")
	run("job", "62", 0, "60 → 62")
	run("job", "60", 0, "no change")
	// The marker in someone else's comment is not ours to edit.
	comments[len(comments)-1].User = account{"stranger", "User"}
	run("job", "63", 1, "60 → 63")
	run("person", "64", 1, "60 → 64")
	run("person", "65", 0, "60 → 65")
}
