name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26.x"
          cache-dependency-path: "**/go.sum"
      - run: .ci/run
      - run: .ci/release
      - uses: docker/setup-buildx-action@v3
      # The variable REGISTRY has the host of GitHub's container registry, or of another that takes the job's token.
      - name: Build and publish
        env:
          GH_TOKEN: ${{ github.token }}
          REGISTRY: ${{ vars.REGISTRY }}
        run: |
          image=${REGISTRY:?set the repository variable REGISTRY}/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          make dist VERSION="$GITHUB_REF_NAME" IMG="$image" DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION="$GITHUB_REF_NAME" --tag "$image" --push .
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
