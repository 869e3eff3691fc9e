package enforce

import "github.com/mcpgate/mcpgate/policy"

// Explain gives the working of a project's own policy, under the decision that the hook would
// reach, which heeds the enclosing projects too. It records nothing.
func Explain(own *policy.Policy, call policy.Call) (policy.Explanation, error) {
	r := &rules{root: call.Root, own: own}
	if err := r.loadEnclosing(); err != nil {
		return policy.Explanation{}, err
	}
	explanation := own.Explain(call)
	explanation.Decision = r.decideParts([]policy.Call{call})
	return explanation, nil
}
