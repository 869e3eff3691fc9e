# Written by 'mcpgate lock'. Review it and commit it, but do not edit it.
lockfileVersion: 2
servers:
  files:
    spec: sha256:22aa1883e7c644fc59320145f2c3ab54203594f475aad6ad225e330070116460
    registryType: npm
    identifier: '@modelcontextprotocol/server-filesystem'
    packageVersion: 2026.8.31
    npmIntegrity:
      npmVersion: 2026.8.31
      integrity: sha512-kKaFkyAh6oipvc9+EAbJ552JafnMnOq5nzmzWkp1jJdBhTAAGpmIpWihUG1+rfNhmEFM98gUZDdCHCDD4v6a7Q==
    bin: mcp-server-filesystem
    deps: sha256:b76310ff6bb3957c6f1cd3a65ddc23757383acee9fbbd03ec60e75fd5a6b7d62
    surface: sha256:b69db092ee5e8e1671b57505fcc1502599bd6e00de5600895989dca33e50af36
    trust:
      score: 73
      maxPossible: 80
      level: safe
      dropCheckNativeScore: 73
      publishedAt: "2026-08-31T20:25:55Z"
    provenance:
      status: cannot-tell
  memory:
    spec: sha256:6ea87df430d756938b683739d1a40927609dc7ca3da48eb05a6e649cbf9d9db4
    registryType: npm
    identifier: '@modelcontextprotocol/server-memory'
    packageVersion: 2026.8.31
    npmIntegrity:
      npmVersion: 2026.8.31
      integrity: sha512-ljj/3S4aGjxdNSQWw6gucKKGnTLdBPWxzapyY/MT2tOVyZwvxChvevXSLPwx59nKJAlVpUVW+cOlnVRXRwiqMQ==
    bin: mcp-server-memory
    deps: sha256:13ff58e6fea887cd296dd808fa19b30dff555892a7c7c657b5cd32d575666de9
    surface: sha256:688a21ceff58796bbe95e1fc1a98c930bfc86bbb936b74db32061232c837a9d4
    trust:
      score: 73
      maxPossible: 80
      level: safe
      dropCheckNativeScore: 73
      publishedAt: "2026-08-31T20:23:48Z"
    provenance:
      status: cannot-tell
