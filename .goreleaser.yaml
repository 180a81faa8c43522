version: 2

# Without this, the binary and the archives are named after the git remote.
project_name: slipway

before:
  hooks:
    - go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

builds:
  - main: ./cmd/slipway
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # gRPC's unused trace pages keep the linker from dropping a third of the binary.
    tags: [grpcnotrace]
    ldflags: ["-s -w -X slipway/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs/**/*, docs/*.md, examples/**/*]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
