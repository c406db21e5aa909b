"""What the page says when it cannot play."""

import socket

from .case import GameTest


class MessageTest(GameTest):
    def test_a_browser_that_lacks_something(self) -> None:
        url = self.serve("--level flat").after("web on ")
        for script, message in [
            ("delete window.WebTransport", "This browser has no WebTransport"),
            ("HTMLCanvasElement.prototype.getContext = () => null", "This browser has no WebGL2"),
            ("Object.defineProperty(window, 'isSecureContext', { value: false })", "over HTTPS"),
        ]:
            page = self.open(url, script)
            page.wait_for_message(message)
            self.assertEqual((page.texts("#join"), page.complaints()), ([], []))

    def test_a_full_server(self) -> None:
        page = self.open(self.serve("--level flat --bots 1 --max-players 1").after("web on "))
        page.join()
        page.wait_for_message("Cannot join: the server is full.")
        self.assertEqual(page.complaints(), [])

    def test_a_wrong_password_then_the_right_one_then_a_lost_connection(self) -> None:
        server = self.serve("--level flat --password sésame --reconnect-seconds 3")
        page = self.open(server.after("web on "))
        page.join("ann", "sesame")
        page.wait_for_message("Cannot join: wrong password")
        self.capture(page, "wrong-password")
        page.join("ann", "sésame")
        page.wait_for_play()
        self.assertEqual(page.complaints(), [])
        server.kill()
        page.wait_for_message("The connection was lost, reconnecting")
        page.wait_for_message("The connection was lost: the server stopped answering.")
        page.join()
        page.wait_for_message("Cannot join: the server does not answer.")

    def test_a_server_that_closes(self) -> None:
        server = self.serve("--level flat")
        page = self.open(server.after("web on ") + "?autoplay=1")
        page.wait_for_play()
        server.child.terminate()
        page.wait_for_message("The server closed.")
        self.assertEqual(server.child.wait(), 0)
        self.assertNotIn("panicked", server.output.read_text())
        self.assertEqual(page.complaints(), [])

    def test_a_link_that_is_wrong_is_explained_as_text(self) -> None:
        url = self.serve("--level flat").after("web on ") + "?autoplay=1"
        mute = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        mute.bind(("127.0.0.1", 0))
        for link, message in [
            ("token=12", "not a join token"),
            ("link=<b>x</b>", "<b>x</b>"),
            ("server=127.0.0.1:1&hashes=zz", "not a certificate's hash"),
            (f"server=127.0.0.1:{mute.getsockname()[1]}", "no firewall blocks that UDP port"),
        ]:
            self.open(f"{url}#{link}").wait_for_message(message)
