/* The life of the daemon: lock, recover, mount, serve, and finish what was accepted. */
#include "fs/mount/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/job/mount_lock.h"
#include "fs/mount/handshake.h"
#include "fs/mount/loop.h"
#include "fs/mount/point.h"
#include "fs/mount/server.h"
#include "store/base/progress.h"
#include "store/base/system_log.h"

#define WITHOUT_FUSE "The other commands, such as import, ls and cat, work without a mount."

enum {
    EXPIRY_SECONDS = 2
};

typedef struct {
    char *directory, *point;
    int lock; /* -1 for a read-only store, which may be mounted any number of times */
    bool is_shared, is_read_only;
    struct fuse_session *session;
    Server *server; /* made only after the fork, since a database must not be open across one */
} Daemon;

static void daemon_clear(Daemon *daemon)
{
    if (daemon->session) {
        fuse_session_unmount(daemon->session);
        fuse_session_destroy(daemon->session);
    }
    if (daemon->lock >= 0)
        close(daemon->lock);
    g_free(daemon->directory);
    g_free(daemon->point);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Daemon, daemon_clear)

static bool check_device(GError **error)
{
    if (access("/dev/fuse", R_OK | W_OK) == 0)
        return true;
    const char *remedy =
        errno == ENOENT ? "FUSE is missing: install fuse3 and run `modprobe fuse`, or start the "
                          "container with `--device /dev/fuse --cap-add SYS_ADMIN`"
                        : "this user may not use FUSE: have root run `chmod 666 /dev/fuse`";
    return fail(error, ERROR_DENIED, "%s.\n" WITHOUT_FUSE, remedy);
}

/* Takes the store's lock, and clears away what an earlier daemon left. */
static bool take_store(Daemon *daemon, const MountRequest *request, GError **error)
{
    g_autofree char *directory = mount_settle_store(request->store);
    g_autoptr(Store) store = store_open(directory, true, error);
    if (!store)
        return false;
    daemon->directory = g_strdup(store_directory(store));
    daemon->is_read_only = store_is_read_only(store);
    if (daemon->is_read_only) {
        daemon->point = point_prepare(request->point, daemon->directory, error);
        return daemon->point;
    }
    g_autofree char *stale_point = NULL;
    daemon->lock = mount_lock_take(daemon->directory, &stale_point, error);
    if (daemon->lock < 0)
        return false;
    if (stale_point && point_is_stale(stale_point))
        point_unmount(stale_point, true, NULL);
    daemon->point = point_prepare(request->point, daemon->directory, error);
    return daemon->point && drops_recover(store, error);
}

static bool has_option(const char *options, const char *name)
{
    g_auto(GStrv) names = g_strsplit(options, ",", -1);
    return g_strv_contains((const char *const *)names, name);
}

/* fstab's words for mount(8) itself, and those about access times, of which none are kept. */
static bool option_is_ignored(const char *option)
{
    return g_regex_match_simple("^(defaults|(no)?auto|(no)?users?|(no)?owner|(no)?group|nofail|"
                                "_netdev|[xX]-.*|comment=.*|(no)?(rel|strict|dir)atime|atime|"
                                "(no)?lazytime|(no)?iversion|nomand|silent|loud|)$",
                                option, G_REGEX_RAW, 0);
}

/* Those of @lists that are for libfuse, as one list, or NULL. */
static char *options_for_fuse(char *const *lists)
{
    char *kept = NULL;
    for (; lists && *lists; lists++) {
        g_auto(GStrv) options = g_strsplit(*lists, ",", -1);
        for (GStrv option = options; *option; option++)
            if (!option_is_ignored(*option))
                fuse_opt_add_opt(&kept, *option);
    }
    return kept;
}

static bool session_make(Daemon *daemon, const MountRequest *request, GError **error)
{
    g_autofree char *given = options_for_fuse(request->options);
    daemon->is_shared = given && has_option(given, "allow_other");
    if (daemon->is_read_only && !(given && has_option(given, "ro")))
        return fail(
            error, ERROR_DENIED,
            "the store %s is read-only, by its disk or its permissions: mount it with -o ro",
            daemon->directory);
    g_autofree char *source = g_strconcat("fsname=", daemon->directory, NULL);
    g_autofree char *options = NULL;
    fuse_opt_add_opt_escaped(&options, source);
    fuse_opt_add_opt(&options, "subtype=seriesfs");
    if (daemon->is_shared)
        fuse_opt_add_opt(&options, "default_permissions");
    if (given)
        fuse_opt_add_opt(&options, given);

    struct fuse_args words = FUSE_ARGS_INIT(3, ((char *[]){"seriesfs", "-o", options, NULL}));
    daemon->session =
        fuse_session_new(&words, &SERVER_OPERATIONS, sizeof SERVER_OPERATIONS, &daemon->server);
    fuse_opt_free_args(&words);
    return daemon->session || fail(error, ERROR_USAGE, "those are not options of a FUSE mount");
}

static bool session_mount(Daemon *daemon, GError **error)
{
    if (fuse_session_mount(daemon->session, daemon->point) == 0)
        return true;
    return fail(error, ERROR_DENIED,
                "cannot mount at %s. A user needs fusermount3, from the package fuse3%s; a "
                "container needs `--cap-add SYS_ADMIN`.\n" WITHOUT_FUSE,
                daemon->point,
                daemon->is_shared ? ", and `user_allow_other` in /etc/fuse.conf" : "");
}

static void log_for_libfuse(enum fuse_log_level level, const char *format, va_list arguments)
{
    vsyslog((int)level, format, arguments);
}

static void process_set_up(bool foreground)
{
    openlog("seriesfs", LOG_PID | (foreground ? LOG_PERROR : 0), LOG_DAEMON);
    progress_listen(NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!foreground)
        closefrom(STDERR_FILENO + 1); /* or the caller's pipes and locks would stay open */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static bool daemon_name_point(const Daemon *daemon, const char *point, GError **error)
{
    return daemon->is_read_only || mount_lock_name(daemon->lock, point, error);
}

/* Serves until the kernel ends the session, or one of @endings arrives. */
static bool serve(Daemon *daemon, const sigset_t *endings, GError **error)
{
    g_autoptr(Store) store = store_open(daemon->directory, false, error);
    if (!store)
        return false;
    Server *server = daemon->server = server_new(store, daemon->is_shared);
    handshake_prepare(daemon->session);
    Loop *loop = loop_start(daemon->session);
    while (sigtimedwait(endings, NULL, &(struct timespec){.tv_sec = EXPIRY_SECONDS}) < 0)
        drops_expire(server->drops, g_get_monotonic_time());

    bool has_ended = fuse_session_exited(daemon->session);
    if (!has_ended)
        server_drain(server);
    daemon_name_point(daemon, "", NULL);
    loop_stop(loop);
    /* Only a mount with no open file can be unmounted, though a release may not have come yet. */
    bool all_closed = has_ended && !point_is_stale(daemon->point);
    fuse_session_unmount(daemon->session);
    server_free(server, all_closed);
    return true;
}

/* Ends the command once the daemon that @child starts has answered, and tidies nothing up. */
static bool command_await(Daemon *daemon, pid_t child, GError **error)
{
    /* While the device is open here, a request to a daemon that has died would wait for ever. */
    g_clear_pointer(&daemon->session, fuse_session_destroy);
    waitpid(child, NULL, 0);
    if (!point_is_stale(daemon->point))
        _exit(EXIT_SUCCESS);
    point_unmount(daemon->point, true, NULL);
    return fail(error, ERROR_SYSTEM, "the mount did not start; run it with -f to see why");
}

bool daemon_run(const MountRequest *request, GError **error)
{
    process_set_up(request->foreground);
    g_auto(Daemon) daemon = {.lock = -1};
    if (!check_device(error) || !take_store(&daemon, request, error) ||
        !session_make(&daemon, request, error))
        return false;

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    if (!session_mount(&daemon, error) || !daemon_name_point(&daemon, daemon.point, error))
        return false;
    pid_t child = request->foreground ? 0 : fork();
    if (child > 0)
        return command_await(&daemon, child, error);
    if (child < 0 || fuse_daemonize(request->foreground) != 0)
        return fail_errno(error, "cannot go into the background");
    fuse_set_log_func(log_for_libfuse);

    if (serve(&daemon, &endings, error))
        return true;
    system_log(LOG_ERR, "%s", (*error)->message);
    return false;
}

bool daemon_unmount(const char *path, GError **error)
{
    if (point_is_stale(path))
        return point_unmount(path, true, error);
    g_autofree char *directory = mount_find_store(path);
    g_autofree char *point = directory ? g_strdup(path) : mount_find_point(path);
    if (!point)
        return fail(error, ERROR_NOT_FOUND, "no store is mounted at %s", path);
    if (!point_unmount(point, false, error))
        return false;
    mount_lock_await(directory ? directory : path);
    return true;
}
