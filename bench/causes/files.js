// The files of test/fixtures/go-operator that bugs edit.

export const controller = "internal/controller/cache_controller.go";
export const children = "internal/controller/children.go";
export const config = "internal/controller/config.go";
export const directory = "internal/controller/directory.go";
export const servers = "internal/controller/servers.go";
export const services = "internal/controller/services.go";
export const webhook = "internal/webhook/v1/cache_webhook.go";
export const types = "api/v1/cache_types.go";
export const main = "cmd/main.go";
export const role = "config/rbac/role.yaml";
export const crd = "config/crd/bases/cache.example.com_caches.yaml";
