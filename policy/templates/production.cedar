// What AI agents may do in this repository: inspect, and roll out with a person's approval.
// A call that no rule permits is denied. Try one with 'mcpgate policy explain'.
//
// The tier is the operator's to state, in mcpm.yaml. Without one, an agent can only read.
//   policy:
//     context: {trust_tier: evidenced}

@id("read-project")
permit (principal, action in [Action::"Read", Action::"Glob", Action::"Grep"], resource)
when { context.in_project };

@id("inspect")
permit (principal, action == Action::"Bash", resource)
when {
  context has trust_tier && ["evidenced", "institutional"].contains(context.trust_tier) &&
  ["git status", "git log", "git diff", "kubectl get", "kubectl describe", "kubectl logs", "kubectl diff",
   "helm list", "helm status", "terraform validate", "terraform plan", "mcpgate verify"].contains(context.command_pattern)
}
unless { context.flags.contains("--output") && context.program == "git" };

@id("edit-deployment")
permit (principal, action in [Action::"Write", Action::"Edit"], resource)
when {
  context has trust_tier && context.trust_tier == "institutional" &&
  ["deploy/", "config/"].contains(context.path_starts_with)
};

@id("roll-out")
@ask
@reason("This changes a running system.")
permit (principal, action == Action::"Bash", resource)
when {
  context has trust_tier && context.trust_tier == "institutional" &&
  ["kubectl apply", "kubectl rollout", "helm upgrade", "terraform apply"].contains(context.command_pattern)
};

@id("cluster-secrets")
@reason("A cluster's secrets stay out of the model's context.")
forbid (principal, action == Action::"Bash", resource)
when { context.program == "kubectl" && context.command_pattern like "* secret*" };
